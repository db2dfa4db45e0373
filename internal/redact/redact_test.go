package redact

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/memstone/memstone/internal/testkit/testenv"
)

// noise makes the body of a key, so that this file holds none for a scanner to find.
func noise(n int, alphabet string) string {
	random := rand.New(rand.NewPCG(uint64(n), 1))
	key := make([]byte, n)
	for i := range key {
		key[i] = alphabet[random.IntN(len(alphabet))]
	}
	return string(key)
}

const (
	base62 = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	hex    = "0123456789abcdef"
)

func TestEveryRuleOfGitleaksCompiles(t *testing.T) {
	if len(gitleaksRules()) < 200 {
		t.Fatalf("%d rules", len(gitleaksRules()))
	}
	for _, r := range gitleaksRules() {
		if r.pattern().MatchString("") {
			t.Errorf("%s matches anything", r.ID)
		}
		for _, allows := range r.allowed {
			allows("x", "x")
		}
	}
}

func TestCredentialsAreRedacted(t *testing.T) {
	pem := "-----BEGIN OPENSSH PRIVATE KEY-----\n" + noise(70, base62) + "\n" + noise(64, base62)
	for _, c := range [][2]string{
		{"use @, it has repo rights", "ghp_" + noise(36, base62)},
		{"Try @.", "sk-ant-api03-" + noise(93, base62) + "AA"},
		{"Вот (@), проверь", "sk-proj-" + noise(40, base62)},
		{"id @ please", "AKIA" + noise(16, "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567")},
		{"on DigitalOcean it is @.", "dop_v1_" + noise(64, hex)},
		{"cookie: @", "eyJ" + noise(30, base62) + ".eyJ" + noise(40, base62) + "." + noise(43, base62)},
		{"aws_secret_access_key = @", noise(40, base62)},
		{"curl -H 'Authorization: Bearer @' localhost", noise(24, base62)},
		{"key:\n@\nthanks", pem + "\n-----END OPENSSH PRIVATE KEY-----"},
		{"@", pem},
		{"The database password is @.", "hunter2"},
		{"my wifi password is @", "swordfish"},
		{`the password for the staging db is "@" now`, "correct horse battery"},
		{"I changed the password to @ yesterday", "Tr0ub4dor&3"},
		{"log in with password @ and look", "s3cretPass"},
		{"DB_PASSWORD=@\nDB_PORT=5432", "plum-Tree9"},
		{`{"password": "@", "port": 1}`, "letmein"},
		{"mysql -u root -p@ shop", "r00tpass"},
		{"The admin token is @.", "tok_12345"},
		{"Пароль от базы: @, не теряй", "Зима2024"},
		{"пароль от вайфая @", "qwerty123"},
		{"мой токен — @", noise(20, base62)},
		{"My PIN is @.", "4821"},
	} {
		text := strings.Replace(c[0], "@", c[1], 1)
		want := strings.Replace(c[0], "@", Mark, 1)
		if got, n := Secrets(text); got != want || n != 1 {
			t.Errorf("%q: got %q, %d", text, got, n)
		}
		if again, n := Secrets(want); again != want || n != 0 {
			t.Errorf("%q is redacted again: %q", want, again)
		}
	}
	if got, _ := Secrets("postgres://app:p@ss:w0rd@db.internal:5432/shop"); got != "postgres://app:[redacted]@db.internal:5432/shop" {
		t.Error(got)
	}
}

func TestTalkAboutCredentialsIsKept(t *testing.T) {
	for _, text := range []string{
		"The password is stored in 1Password.", "The password is wrong.", "A password is required.", "I use the password manager Bitwarden.",
		"password = os.Getenv(\"DB_PASSWORD\")", "password: ${DB_PASSWORD}", "postgres://app:$PASSWORD@db/shop", "The token is in GITHUB_TOKEN.",
		"The secret is patience.", "The primary key is order_id.", "The token limit is 4096.", "Пароль хранится в сейфе.", "Ключ на полке в прихожей.",
		"Commit " + noise(40, hex) + " broke it", "See http://localhost:8080/a@b", "Tests pass: 120 of 120", "Pin to 2024 versions", "We use sk-learn-compatible-estimators",
		"My ski pass is 450 euros", "The mountain pass is beautiful.", "We hash passwords with argon2id.",
	} {
		if got, n := Secrets(text); n > 0 {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestPrivateSpans(t *testing.T) {
	for text, want := range map[string]string{
		"a <private>b</private> c":                       "a  c",
		"a <PRIVATE>b <private>c</private> d</private>e": "a e",
		"a <private>b\nc":                                "a ",
	} {
		if got := WithoutPrivate(text); got != want {
			t.Errorf("%q: %q", text, got)
		}
	}
}

func wantNone(t *testing.T, name, text string) {
	for _, s := range Find(text) {
		t.Errorf("%s: %s in %q", name, s.Rule, text[max(0, s.Start-40):s.End])
	}
}

func TestNothingIsRedactedInOurDocs(t *testing.T) {
	for _, pattern := range []string{"*.md", "docs/*.md", "docs/*/*.md"} {
		paths, _ := filepath.Glob(filepath.Join(testenv.Root(), pattern))
		if len(paths) == 0 {
			t.Errorf("nothing matches %s", pattern)
		}
		for _, path := range paths {
			data, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			wantNone(t, path, string(data))
		}
	}
}

func TestNothingIsRedactedInLoCoMo(t *testing.T) {
	data, err := os.ReadFile(filepath.Join(testenv.Data(t, "locomo"), "locomo10.json"))
	if err != nil {
		t.Fatal(err)
	}
	var samples []struct{ Conversation map[string]json.RawMessage }
	if err := json.Unmarshal(data, &samples); err != nil {
		t.Fatal(err)
	}
	for _, sample := range samples {
		for session, raw := range sample.Conversation {
			var turns []struct {
				Text    string
				Caption string `json:"blip_caption"`
			}
			_ = json.Unmarshal(raw, &turns) // some keys are dates and names
			for _, turn := range turns {
				wantNone(t, session, turn.Text+" "+turn.Caption)
			}
		}
	}
}

func FuzzClean(f *testing.F) {
	f.Add("пароль: «a1b2c3» <private>x</private> a://b:c@d token=\"")
	f.Fuzz(func(t *testing.T, text string) {
		if got, _ := Clean(text); utf8.ValidString(text) && !utf8.ValidString(got) {
			t.Errorf("%q", got)
		}
	})
}

func BenchmarkSecrets(b *testing.B) {
	text := strings.Repeat("func (s *Server) refreshAccessToken(ctx context.Context, key string) error { // they pass it on\n", 1000)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		Secrets(text)
	}
}
