package rank

import (
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/memstone/memstone/internal/lang/when"
	"github.com/memstone/memstone/internal/store"
)

// pastWords match a request about how things used to be. "Before" and "до" count only
// after a verb in the past, since "what should I do before the trip?" is about the future.
var pastWords = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(^|\PL)(` + pastPattern + `)(\PL|$)`)
})

const pastPattern = `used? to (be|have|live|work|do|go|drive|use|like)|did \pL+ use to|(i|we|he|she|they) used to|previous(ly)?|former(ly)?|originally|in the past|back then|` +
	`(my|our|his|her|their|the) (old|ex|earlier|original|prior)|(my|our|his|her) (last|first) (job|employer|address|home|flat|apartment|car|phone)|` +
	`(did|was|were|had)\PL(.*\PL)?(before|earlier|prior to|until|at first)|(has|have|had)\PL(.*\PL)?(changed|ever)|` +
	`раньше([^\pL\d ]|$| [^\d])\pL*|ранее|прежде|прежн\pL+|бывш\pL+|предыдущ\pL+|изначально|когда-то|в прошлом|(стар|прошл)(ый|ая|ое|ой|ую|ого) (адрес|работ|квартир|машин|телефон|номер)\pL*|` +
	`\pL+л([аио]|ся|ась|ись)?\PL(.*\PL)?до|(менял|изменил)\pL+`

// longAgo is how long ago a named time must have ended to count as the past, rather than as news.
const longAgo = 7 * 24 * time.Hour

// AsksOfThePast reports whether a search of current memories is about how things used to be.
func (req *Request) AsksOfThePast() bool {
	if req.Filter.Validity != store.Current {
		return false
	}
	over := func(r when.Range) bool { return !r.Vague && req.Now.Sub(r.To) > longAgo }
	return pastWords().MatchString(req.Text) || slices.ContainsFunc(when.Find(req.Text, req.Now), over)
}
