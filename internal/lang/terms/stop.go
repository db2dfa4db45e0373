package terms

import "sync"

// IsStop reports whether term, as Analyze gives it, is an English or Russian
// function word. Such terms are indexed; a query may choose to leave them out.
func IsStop(term string) bool { return stopTerms()[term] }

var stopTerms = sync.OnceValue(func() map[string]bool {
	set := map[string]bool{}
	for _, term := range Analyze(stopWords) {
		set[term] = true
	}
	return set
})

// Words whose stem is shared with a common content word are left out: "may"
// the month, "us" the country, "один", "три", "том".
const stopWords = `
a an the this that these those some any each such
i me my myself we our ours ourselves you your yours yourself he him his himself
she her hers herself it its itself they them their theirs themselves
what which who whom whose when where why how
am is are was were be been being have has had having do does did doing
will would shall should can could might must
i'm i've i'd i'll you're you've you'd you'll he'd she'd we're we've we'll they're they've they'll
isn't aren't wasn't weren't don't doesn't didn't haven't hasn't hadn't won't wouldn't can't couldn't shouldn't
and or but nor if then than so because as while until
of at by for with about into onto through during to from in on up out over
there here not no too very just also

и а но или либо да же ли бы не ни если чтобы потому тоже также
в во на с со к ко у о об от до по за из для при про над под без через между
я меня мне мной ты тебя тебе тобой он его ему им него нему нем она ее ей нее ней оно
мы нас нам вы вас вам они их них ним себя себе
мой моя мое мои моего моей твой твоя твои наш наша наши ваш ваша ваши свой своя свои своего
это этот эта эти этого этой этом тот та то те того
кто кого кому что чего чем какой какая какие каком который которая которые
где куда откуда когда как почему зачем сколько
быть был была было были будет будут есть
там тут здесь так уже еще вот только очень
`
