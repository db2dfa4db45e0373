package format

import (
	"encoding/base64"
	"strings"
	"testing"
)

const (
	mailHead = "From: \"Ana\" <ana@example.com>\nDate: Mon, 17 Mar 2025 10:00:00 +0000\nMessage-ID: <1@example.com>\n"
	mailFrom = "From ana@example.com Mon Mar 17 10:00:00 2025\n"
	mailTime = "@2025-03-17 10:00:00 "
)

func multipart(kind string, parts ...string) string {
	return "Content-Type: multipart/" + kind + "; boundary=" + kind + "\n\n--" + kind + "\n" + strings.Join(parts, "\n--"+kind+"\n") + "\n--" + kind + "--\n"
}

var mailWithAttachments = mailHead + "Subject: March\n" + multipart("mixed",
	multipart("alternative", "Content-Type: text/plain\n\nSee the file.", "Content-Type: text/html\n\n<p>See the <b>file</b>."),
	"Content-Type: application/octet-stream; name=a.csv\nContent-Transfer-Encoding: base64\n\n"+base64.StdEncoding.EncodeToString([]byte(header+body)),
	"Content-Type: image/png; name=logo.png\nContent-Transfer-Encoding: base64\n\niVBORw0KGgoAAAANSUhEUgAAAAEAAAAB",
	"Content-Type: message/rfc822\n\nFrom: ben@example.com\nSubject: Inner\n\nHello")

func TestMail(t *testing.T) {
	checkFixtures(t, map[string]sample{"base64-body.eml": {
		want: "@2025-03-17 10:00:00+04:00 Бронь отеля/a@example.com> Subject: Бронь отеля⏎⏎Ваш номер забронирован на три ночи, завтрак включён.",
	}})
	const reply = "Subject: Re: Keys\n\nUnder the mat.\n\nOn Sunday, Ben\n<ben@example.com> wrote:\n> Where are\n> the keys?\n"
	const answer, quote = mailTime + "Keys/Ana> Subject: Re: Keys⏎⏎Under the mat.", "\n[Re: Keys > Quoted] " + mailTime
	check(t, map[string]sample{
		"a reply":    {"a.eml", mailHead + reply, answer + quote + "Where are⏎the keys?", ""},
		"in Maildir": {"1742202900.M1P2.host:2,S", strings.ReplaceAll(mailHead+reply, "\n", "\r\n"), answer + quote + "Where are⏎the keys?", ""},
		"Outlook":    {"a.eml", mailHead + "Subject: Re: Keys\n\nUnder the mat.\n\nFrom: Ben\nSent: Sunday\n\nWhere?", answer + quote + "From: Ben⏎Sent: Sunday⏎⏎Where?", ""},
		"HTML": {"a.eml", mailHead + "Subject: Re: Keys\nContent-Type: text/html\n\n<style>p{}</style><p>Under the mat.<div class=gmail_quote>Where?</div>",
			answer + quote + "Where?", ""},
		"a forward": {"a.eml", mailHead + "Subject: Fwd: Keys\n\n> Where?", mailTime + "Keys/Ana> Subject: Fwd: Keys⏎⏎> Where?", ""},
		"a thread": {"Inbox", mailFrom + mailHead + "Subject: Keys\n\nWhere are the keys?\n\n>From Ben\n\n" + mailFrom + mailHead + reply,
			mailTime + "Keys/Ana> Subject: Keys⏎⏎Where are the keys?⏎⏎From Ben\n" + answer, ""},
		"code pages": {"a.eml", mailHead + "Subject: \xcf\xf0\xe8\xe2\xe5\xf2\nContent-Type: text/plain; charset=koi8-r; format=flowed\nContent-Transfer-Encoding: quoted-printable\n\n=CD=C9=D2=20\n=D7=C1=CD",
			mailTime + "Привет/Ana> Subject: Привет⏎⏎мир вам", ""},
		"UTF-8 that is not declared": {"a.eml", mailHead + "\nCafé, кафе", mailTime + "/Ana> Café, кафе", ""},
		"a false declaration":        {"a.eml", mailHead + "Content-Type: text/plain; charset=utf-8\n\n\xcf\xf0\xe8\xe2\xe5\xf2", mailTime + "/Ana> Привет", ""},
		"attachments": {"a.eml", mailWithAttachments, mailTime + "March/Ana> Subject: March⏎⏎See the file.\n[March > a.csv] " + cafe + "[March > a.csv] " + taxi +
			"[March > attachment.eml] " + mailTime + "Inner/ben@example.com> Subject: Inner⏎⏎Hello", ""},
		"cut short":      {"a.eml", mailHead + "Content-Type: multipart/mixed; boundary=b\n\n--b\nContent-Type: text/plain\n\nHal", mailTime + "/Ana> Hal", "truncated"},
		"too many lines": {"a.mbox", mailFrom + mailHead + "\nOne\n\n" + mailFrom + mailHead + strings.Repeat("\n", maxMailLines), mailTime + "/Ana> One", "2000000 lines"},
		"a bad e-mail":   {"a.mbox", mailFrom + mailHead + "\nOne\n\n" + mailFrom + "no headers here\n", mailTime + "/Ana> One", "line 8"},
	})
}

func FuzzMail(f *testing.F) {
	f.Add(mailWithAttachments)
	f.Add(mailFrom + mailHead + "Subject: Re: a\n\nb\nc wrote:\n> d\n\n" + mailFrom + mailHead + "Content-Type: text/html\n\n<blockquote type=cite>x")
	f.Fuzz(func(t *testing.T, content string) { sound(t, readWith("a.eml", content, noStyle)) })
}
