package extract

import (
	"regexp"

	"github.com/memstone/memstone/agent/internal/prose"
)

// language is the grammar that the sentence rules need. It names ways of speaking, not
// topics. The patterns read a sentence as its folded words, each followed by a space.
type language struct {
	// leadIn and request read the sentence as it was written.
	leadIn  *regexp.Regexp // an opening that adds nothing
	request *regexp.Regexp // where a statement gives way to a question or an order

	marked   *regexp.Regexp // a lead-in that asks for the rest to be remembered
	rule     *regexp.Regexp // an instruction that holds from now on
	asks     *regexp.Regexp // a question without its mark, an order, or a supposition
	chat     *regexp.Regexp // about the conversation, the listener or the moment's feelings
	passing  *regexp.Regexp // true only for now
	implied  *regexp.Regexp // the speaker is the subject, with "I" left out
	elided   []elision      // weaker signs of that, which restore the subject and decide nothing
	unreal   *regexp.Regexp // what would be, and is not
	change   *regexp.Regexp // says that something is no longer as it was
	relative *regexp.Regexp // the speaker owns the subject, with "my" left out
	state    *regexp.Regexp // a verb that says how things stand
	habit    *regexp.Regexp
	pointing *regexp.Regexp // a subject that only the conversation explains
	i, my    string
	vague    map[string]bool // stems that say nothing on their own
}

// elision is an opening that chat leaves a subject out of.
type elision struct {
	opening *regexp.Regexp
	subject string
}

// pattern compiles an expression in which a line break is a "|".
func pattern(expr string) *regexp.Regexp {
	return regexp.MustCompile(regexp.MustCompile(`\n\t*`).ReplaceAllString(expr, "|"))
}

func english() *language {
	const adverbs = `(?:(?:really|just|so|also|still|totally|completely|definitely|absolutely|truly|very|always|actually|not|do|don't|dont|didn't|can|can't|cannot) )*`
	return &language{
		leadIn: pattern(`(?i)^(?:(?:yes|yeah|yep|yup|nope|nah|ok|okay|oh|ah|well|hey|hi|hello|wow|haha|lol|sure|thanks|thank you|sorry|right|cool|great|look
			remember|note|also|plus|so|now)(?: \pL+)?\s*[,:!–—-]+\s*
			(?:no(?: way| worries| problem| thanks| idea| wait| sorry| really)?|(?:\pL+ )?news|update|context|heads up|quick one)\s*[,:!–—-]+\s*
			(?:ok(?:ay)? so|oh (?:my )?god|by the way|btw|fyi|also|ugh|lol|haha|omg|tbh|wait|hmm+|um+|actually|anyways?|honestly|and|but|oh|yeah|for context|for the record|just so you know|guess what|you know)\b[,:!–—-]*\s+
			(?:please )?(?:remember|note|keep in mind|don't forget) that )+`),
		request: pattern(`(?i)(?:[,;:]| [-–—]+|—) ?(?:(?:so|and|but) )?(?:(?:can|could|would|will|do|did|have|are) (?:you|u|i)|should|what|how|any|want to|wanna|is there|(?:does|is|will) (?:that|it|this)|please|give me|tell me|help me|remind me|show me|thoughts|suggest|recommend)\b
			 (?:(?:so|and|but) (?:what|how|which|where|any) |(?:(?:so|and|but) )?(?:can|could) (?:you|u) ).*\?$`),
		marked: pattern(`(?i)remember|note|keep in mind|forget|for the record|fyi`),
		rule: pattern(`^(?:please )?(?:(?:always|never|don't ever|do not ever) (?:\S+ ){2}|(?:from now on|going forward|in future|in the future) |call me \S+ $
			(?:don't|do not) \S+ (?:me|us|my|our) )`),
		asks: pattern(`^(?:what|what's|whats|where|who|why|how|which|when (?:do|does|is|did|can|should|will)|(?:do|does|did|is|are|was|were|can|could|should|would|will|have|has) (?:i|you|we|it|there|my|the)
			if|unless|suppose|imagine|pretend|assume|say|maybe|perhaps|hopefully|let|let's|lets|please|(?:now )?(?:write|show|tell|give|make|add|find|translate|explain|help|list|fix|check|send|remind|create|run|try|use|look|take|keep|have|summari[sz]e|rewrite|change|remove|delete|update|open|read)) `),
		chat: pattern(`^(?:i|we)(?:'m|'re|'ve|'d|'ll| am| are| was| have)? ` + adverbs + `(?:think|guess|hope|wish|bet|agree|see (?:what|that|how|why|now|it)|mean|meant|know|understand|suppose|wonder|wondering|appreciate|imagine|get it|catch|wait|need|should|might
				sure|glad|happy|sorry|excited|thrilled|stoked|grateful|thankful|curious|confused|tired|hungry|bored|busy|back|here|looking for|trying to|getting an?|asking|tried|said|asked|told you) ` + `
			^(?:i|we)(?:'ll| will| would|'d like|'d love| want you| (?:just )?wanted to (?:say|ask))\b
			^(?:\S+ ){0,2}we (?:all|can|must|gotta|just gotta) |\blet's ` + `
			^(?:so )?(?:excited|stoked|thrilled|pumped|blessed|amazed|inspired|surprised|confused|tired|interested|based|compared|related|attached|expected) ` + `
			^(?:\S+ ){0,5}(?:you|your|you're|you've|u) ` + `
			^(?:thanks|thank|congrats|congratulations|good luck|glad|sorry|here|here's|can't wait) ` + `
			\b(?:questions?|errors?) `),
		passing: pattern(`\b(?:right now|at the moment|tonight|for a (?:sec|second|minute|moment)|(?:had|having|ate|eating) (?:breakfast|lunch|dinner)) |^(?:i'm|i am|i feel) (?:\S+ ){1,2}today `),
		implied: pattern(`^(?:(?:just|finally|recently|also) )?(?:\w{3,}ed|got|went|bought|took|made|had|met|won|lost|sold|quit|began|found|left|ran|saw) (?:a|an|the|my|some|in|at|on|from|up|out|back|for|\w+ing|\w+ed) |^(?:just )?(?:moved|went|switched) to |^(?:work|live|study|teach|bank) (?:at|in|as|for) `),
		elided: []elision{
			{pattern(`^been `), "I've "},
			{pattern(`^(?:can't|cant|cannot|(?:\w{2,}[^e\s]ed|gave|broke|got|went|bought|took|sold|quit|left)) `), "I "},
			{pattern(`^\w{2,}ing `), "I'm "},
		},
		unreal:   pattern(`^if (?:\S+ ){1,2}(?:had|were|was|could|won) .*(?:'d|\bid|would) `),
		change:   pattern(`\b(?:no longer|any ?more|instead|these days|from now|(?:broke|split|gave) up|quit|stopped|moved|switched|sold|cancell?ed|divorced|retired|resigned) `),
		relative: pattern(`^(?:mum|mom|dad|wife|husband|name's|(?:(?:grand)?(?:son|daughter)|brother|sister|boyfriend|girlfriend|partner|boss|name) (?:is|has|\w+s)) `),
		state:    pattern(`^(?:\S+ ){1,6}(?:is|are|was|has|have|run|go|use|cost|must|\w{2,}[^s'\s]s|\w{3,}ed) \S`),
		habit:    pattern(`\b(?:every|each) (?:day|week|month|year|morning|night|\w+day) `),
		pointing: pattern(`^(?:it|it's|its|that|that's|this|these|those|they|they're|there|there's|he|he's|she|she's|such|sounds|looks|seems) `),
		i:        "I ", my: "My ",
		vague: prose.Stems(`really just also still even much lot lots thing things stuff something anything everything nothing way one ones bit kind sort like love
			good great nice cool awesome amazing wonderful fun bad fine okay ok well sure yes yeah no get got go going gonna make made feel feeling felt want
			know think thought time day today now already always never ever again totally definitely super pretty moment idea point done try best better see
			i'm i've i'd we're we've it's that's don't can't didn't right mistake fault pleasure`),
	}
}

func russian() *language {
	const adverbs = `(?:(?:не|так|очень|тоже|уже|это|совсем|полностью|просто|все|вот|сейчас|скоро|тут|только|что|сегодня) )*`
	return &language{
		leadIn: pattern(`(?i)^(?:(?:да|нет|ага|ну|ок|окей|ой|ох|привет|здравствуйте|спасибо|извини|слушай|смотри|вообще|короче|вс[её]|хорошо|ладно|кстати|между прочим|к слову|на самом деле
			вообще-то|если что|честно говоря|для справки|запомни(?:те)?|учти(?:те)?|имей(?:те)? в виду)\s*[,:!–—-]+\s*(?:что )?|(?:а|и|но|ну|кстати|вообще-то|ещё|еще) )+`),
		request: pattern(`(?i)(?:[,;:]| [-–—]+) ?(?:(?:так что|а|и|поэтому) )?(?:можешь|можете|подскажи|посоветуй|помоги|расскажи|напиши|найди|напомни|что (?:мне|посовет)|(?:что|чем|как|где) \pL+ть(?:ся)?(?:\PL|$)|как мне|како[йе] |какие |куда |сколько |есть ли)`),
		marked:  pattern(`(?i)запомни|учти|в виду|для справки`),
		rule:    pattern(`^(?:пожалуйста )?(?:(?:всегда|никогда не|больше не) \S+(?:й|йте|и|ите|ь|ьте) \S+|(?:впредь|отныне|с этого момента|в дальнейшем) |(?:зови|зовите|называй|называйте) меня |обращай(?:ся|тесь) ко мне )`),
		asks: pattern(`^(?:что|где|кто|почему|зачем|как|како\S+|какая|какие|сколько|куда|откуда|\S+ ли|если|допустим|предположим|может|можешь|можете|наверное|возможно|пожалуйста|давай|давайте|надо|нужно
			(?:теперь )?(?:представь|напиши|покажи|расскажи|скажи|дай|сделай|добавь|найди|переведи|объясни|помоги|исправь|проверь|отправь|напомни|создай|запусти|удали|открой|подскажи|посоветуй|перепиши|составь)(?:те)?) | бы `),
		chat: pattern(`^(?:я |мы )?` + adverbs + `(?:думаю|считаю|надеюсь|понял\S*|понимаю|знаю|вижу|полагаю|согласе?н\S?|уверен\S?|рад\S?|устал\S?|благодар\S+|поздравляю|желаю|прошу|извиняюсь|сочувствую|жду|ищу
				имел\S? в виду|хочу чтобы|хотел\S? (?:спросить|узнать)|пробовал\S?|попробую|проверю|посмотрю|подумаю|напишу|вернусь|спрашиваю|по(?:обедал|ужинал|завтракал)\S?) ` + `
			^мне (?:кажется|нуж\S+|надо|интересно|жаль) ` + `
			^(?:\S+ ){0,5}(?:ты|тебя|тебе|тобой|тво\S+|вы|вас|вам|ваш\S*) ` + `
			^(?:спасибо|вот|извини\S*|прости\S*) | (?:вопрос\S{0,2}|ошибк\S+) `),
		passing: pattern(`(?:^| )(?:прямо сейчас|только что|на минуту|сегодня вечером) |^я (?:сейчас|сегодня) (?:в|на|не) \S+ $`),
		implied: pattern(`^(?:(?:не|уже|больше|теперь|обычно|часто|всегда|никогда|терпеть|очень|вчера|недавно|наконец|(?:по|каждый|каждую|каждое) \S+|(?:в|на) прошл\S+ \S+) )*(?:\S+(?:[аяеую]ю|[бвпмф]лю|[рн]ю|[жшчщ]у|[юу]сь)|живу|веду|могу|пью|ем|иду|еду|\S{2,}(?:[аиеяу]л|[аиеяу]ла|лся|лась)) \S`),
		elided: []elision{
			{pattern(`^(?:(?:не|уже|наконец) )*\S{2,}(?:[аиеяу]ла?|лся|лась) `), "Я "},
			{pattern(`^(?:(?:не|уже|наконец) )*\S{3,}(?:[аиеяу]ли|лись|шли) `), "Мы "},
		},
		unreal:   pattern(`^если бы? `),
		change:   pattern(`(?:^| )(?:больше не|уже не|теперь|вместо|(?:за)?бросил|перестал|переехал|перешл|перешел|уволил|расстал|развел|продал|отменил)`),
		relative: pattern(`^(?:жена|муж|мама|папа|отец|мать|сын|дочь|дочка|брат|сестра|дети|родители|бабушка|дедушка|внук|внучка|свекровь|теща|тесть|дядя|тетя) `),
		state:    pattern(`^(?:\S+ ){1,5}\S{2,}(?:[еи]т|[ауюя]т|[аиея]л[аи]?)(?:ся|сь)? |^(?:\S+ ){1,4}\d{2,} $`),
		habit:    pattern(`(?:^| )(?:кажд\S+|ежедневно|по \S+[ая]м) `),
		pointing: pattern(`^(?:это|этот|эта|эти|то|там|тут|он|она|оно|они|звучит|выглядит|похоже) `),
		i:        "Я ", my: "У меня ",
		vague: prose.Stems(`очень просто тоже еще уже вообще совсем нравится люблю хорошо отлично плохо нормально круто здорово классно так такое дело штука вещь
			сейчас сегодня теперь опять снова всегда никогда хочу могу идея время день раз именно нужно ладно мой моя мое мои наш наша наши порядок готов`),
	}
}
