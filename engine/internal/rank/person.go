package rank

import (
	"slices"
	"strings"

	"github.com/memstone/memstone/internal/lang"
	"github.com/memstone/memstone/internal/record"
)

// In a chat with an assistant, a query's "I" is the user and its "you" is the assistant.
// The assistant repeats the user's words at length, so its turns match most questions
// about the user, and seldom answer them.

var (
	assistantNames = []string{"assistant", "ai", "bot", "model", "chatgpt", "ассистент"}
	userNames      = []string{"user", "human", "me", "пользователь"}
)

// byAssistant reports whether a candidate is a turn of the assistant's. One that has
// a name of its own is known by its source.
func (c *candidate) byAssistant() bool {
	if !c.isTurn() {
		return false
	}
	isSpeaker := func(name string) bool { return strings.EqualFold(name, c.Speaker) }
	if slices.ContainsFunc(assistantNames, isSpeaker) {
		return true
	}
	return c.Source == record.Agent && !slices.ContainsFunc(userNames, isSpeaker)
}

// searchUser adds the user's best turns, if the assistant's have crowded them out.
func (k *ranker) searchUser() error {
	if k.exhausted || k.query.asksYou || k.req.Filter.Speaker != "" {
		return nil
	}
	user, answers := "", 0
	for _, c := range k.pool {
		switch {
		case c.byAssistant():
			answers++
		case c.isTurn() && user == "":
			user = c.Speaker
		}
	}
	if 2*answers <= len(k.pool) {
		return nil
	}
	f := k.req.Filter
	f.Speaker = user
	if user == "" {
		f.Speaker = userNames[0]
	}
	return k.search(&f, k.depth/2)
}

// roleSignals sets whether each candidate was said by the one whom the query asks about.
func (k *ranker) roleSignals() {
	byUser := func(c *candidate) bool { return c.isTurn() && !c.byAssistant() }
	if !slices.ContainsFunc(k.pool, (*candidate).byAssistant) || !slices.ContainsFunc(k.pool, byUser) {
		return
	}
	for _, c := range k.pool {
		switch {
		case !c.byAssistant():
			c.signals[notYours] = one(k.query.asksYou)
		case !k.query.asksTalk && k.named[c.Speaker] == 0:
			c.signals[assistant] = 1
			c.signals[notMine] = one(k.query.people != 0)
		}
	}
}

// aboutAnother reports whether a fact speaks only of people whom the query does not ask
// about. "What does my sister like?" does not ask about the one who asks.
func (q *query) aboutAnother(text string) bool {
	if q.people == 0 {
		return false
	}
	people := lang.Whom(text)
	return people != 0 && people&q.people == 0
}
