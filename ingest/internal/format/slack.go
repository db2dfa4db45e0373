package format

import (
	"archive/zip"
	"cmp"
	"encoding/json"
	"html"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/memstone/memstone/ingest/internal/doc"
)

var (
	slackStamp = regexp.MustCompile(`^\d{9,10}\.\d+$`)
	slackDay   = regexp.MustCompile(`^\d{4}-\d\d-\d\d$`)
	// slackLink is a mention, a channel or a link, with the text that is shown for it.
	slackLink = regexp.MustCompile(`<([@#!]?)([^<>|]+)(?:\|([^<>]*))?>`)

	slackSpeech = []string{"", "thread_broadcast", "me_message", "bot_message", "file_share"}
)

func isSlackMessage(o object) bool {
	return o["type"] == "message" && slackStamp.MatchString(text(o, "ts"))
}

func slackName(user object) string {
	profile, _ := user["profile"].(object)
	return cmp.Or(text(user, "real_name"), text(profile, "real_name", "display_name"), text(user, "display_name", "name"))
}

// slackPeople reads the names in an export's users.json by their ids, if it has one.
func slackPeople(files []*zip.File) map[string]string {
	people := map[string]string{}
	i := slices.IndexFunc(files, func(f *zip.File) bool { return path.Base(f.Name) == "users.json" })
	if i < 0 {
		return people
	}
	r, err := files[i].Open()
	if err != nil {
		return people // it is reported when its turn comes to be read
	}
	defer r.Close()
	var users []object
	_ = json.NewDecoder(&jsonMeter{r: io.LimitReader(r, maxWhole)}).Decode(&users) // any other users.json has no names to give
	for _, user := range users {
		people[text(user, "id")] = slackName(user)
	}
	return people
}

// slack reads one day of one channel, which an export keeps as channel/2025-03-17.json.
func (in *Input) slack(list items) error {
	c := in.newChat("Slack chat")
	defer c.noteSkipped()
	if slackDay.MatchString(c.session) && len(in.Folder) > 1 {
		c.session = in.Folder
	}
	named := map[string]string{}
	nameOf := func(id string) string { return cmp.Or(named[id], in.people[id], id) }
	err := list(func(it item) error {
		m, _ := it.value.(object)
		if profile, ok := m["user_profile"].(object); ok {
			named[text(m, "user")] = slackName(profile)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return list(func(it item) error {
		m, _ := it.value.(object)
		if !slices.Contains(slackSpeech, text(m, "subtype")) || text(m, "text") == "" {
			c.skipped["notice or media item"]++
			return nil
		}
		said := slackLink.ReplaceAllStringFunc(text(m, "text"), func(link string) string {
			parts := slackLink.FindStringSubmatch(link)
			sign, target, shown := parts[1], parts[2], parts[3]
			if sign == "" && !strings.Contains(target, ":") {
				return link
			}
			if sign == "" && shown != "" && !strings.HasSuffix(target, shown) {
				return shown + " (" + target + ")"
			}
			return strings.ReplaceAll(sign, "!", "@") + cmp.Or(strings.TrimPrefix(shown, "@"), nameOf(target))
		})
		return in.w.Add(doc.Block{
			Shape: doc.Message, Text: html.UnescapeString(said), Session: c.session, At: timeOf(object{"time": m["ts"]}),
			Speaker: cmp.Or(text(m, "username"), nameOf(text(m, "user", "bot_id"))),
		})
	})
}
