package pdf

import (
	"context"
	"crypto/md5"
	"crypto/rc4"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/ingest"
	"github.com/memstone/memstone/ingest/internal/layout"
	"github.com/memstone/memstone/internal/testkit/testenv"
)

// shared is compiled once for all the tests.
var shared = New(Options{})

func reader(t *testing.T, passwords ...string) *Reader {
	if testing.Short() {
		t.Skip("compiling PDFium is slow under the race detector")
	}
	shared.options.Passwords = passwords
	return shared
}

func crypt(key, data []byte) []byte {
	cipher, _ := rc4.NewCipher(key)
	out := make([]byte, len(data))
	cipher.XORKeyStream(out, data)
	return out
}

// build writes a PDF with a line of text on each page, under revision 2 of the
// standard encryption if there is a password.
func build(password string, pages ...string) []byte {
	const padding = "\x28\xbf\x4e\x5e\x4e\x75\x8a\x41\x64\x00\x4e\x56\xff\xfa\x01\x08\x2e\x2e\x00\xb6\xd0\x68\x3e\x80\x2f\x0c\xa9\xfe\x64\x53\x69\x7a"
	owner := strings.Repeat("o", 32)
	key := md5.Sum([]byte((password + padding)[:32] + owner + "\xfc\xff\xff\xff" + "id"))
	objects, kids := []string{"<</Type/Catalog/Pages 2 0 R>>", "", "<</CreationDate(D:20240305120000+04'00')>>"}, ""
	for _, text := range pages {
		n, stream := len(objects)+1, fmt.Appendf(nil, "BT /F 12 Tf 20 100 Td (%s) Tj ET", text)
		if password != "" {
			own := md5.Sum(append(key[:5:5], byte(n), 0, 0, 0, 0))
			stream = crypt(own[:10], stream)
		}
		objects = append(objects, fmt.Sprintf("<</Length %d>>stream\n%s\nendstream", len(stream), stream), fmt.Sprintf(
			"<</Type/Page/Parent 2 0 R/MediaBox[0 0 400 200]/Contents %d 0 R/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>", n))
		kids += fmt.Sprintf("%d 0 R ", n+1)
	}
	objects[1] = fmt.Sprintf("<</Type/Pages/Count %d/Kids[%s]>>", len(pages), kids)
	trailer := "/Info 3 0 R"
	if password != "" {
		trailer = fmt.Sprintf("/ID[(id)(id)]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O(%s)/U<%x>>>", owner, crypt(key[:5], []byte(padding)))
	}
	return assemble(objects, trailer)
}

func assemble(objects []string, trailer string) []byte {
	file, index := "%PDF-1.4\n", ""
	for i, object := range objects {
		index += fmt.Sprintf("%010d 00000 n \n", len(file))
		file += fmt.Sprintf("%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Appendf(nil, "%sxref\n0 %d\n0000000000 65535 f \n%strailer<</Size %[2]d/Root 1 0 R%[4]s>>\nstartxref\n%d\n%%%%EOF\n",
		file, len(objects)+1, index, trailer, len(file))
}

// chunks reads a file as ingest does.
func chunks(t *testing.T, r *Reader, name string, data []byte) ([]engine.Entry, ingest.Result) {
	t.Helper()
	return chunksWith(t, ingest.Options{PDF: r}, name, data)
}

func chunksWith(t *testing.T, o ingest.Options, name string, data []byte) (entries []engine.Entry, result ingest.Result) {
	t.Helper()
	store, err := engine.Open(t.Context(), t.TempDir(), engine.Options{Model: engine.NoModel})
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	scope, _ := store.Scope("docs")
	o.DryRun = func(_ string, e engine.Entry) {
		if err := e.Validate(); err != nil {
			t.Error(err)
		}
		entries = append(entries, e)
	}
	result, _ = ingest.Reader(t.Context(), scope, strings.NewReader(string(data)), ingest.Document{ID: name}, o)
	return entries, result
}

func TestAPDFIsReadByPage(t *testing.T) {
	got, result := chunks(t, reader(t), "a.pdf", build("", "First page", "", "Third page"))
	if len(got) != 2 || got[1].Text != "Third page" || got[1].Place.Page != 3 || !got[0].At.Equal(time.Date(2024, 3, 5, 8, 0, 0, 0, time.UTC)) {
		t.Fatalf("got %+v: %v", got, result.Err)
	}
	if !strings.Contains(fmt.Sprint(result.Warnings), "no text layer on 1 page (2)") {
		t.Errorf("said %q and %q", result.Warnings, result.Notes)
	}
}

func TestPasswords(t *testing.T) {
	locked := build("sesame", "Secret")
	for _, passwords := range [][]string{nil, {"wrong"}} {
		if _, result := chunks(t, reader(t, passwords...), "a.pdf", locked); !errors.Is(result.Err, ErrPassword) {
			t.Errorf("with %q: %v", passwords, result.Err)
		}
	}
	if got, result := chunks(t, reader(t, "wrong", "sesame"), "a.pdf", locked); len(got) != 1 || got[0].Text != "Secret" {
		t.Errorf("got %+v: %v", got, result.Err)
	}
}

func TestBadPDFsNameTheirCause(t *testing.T) {
	whole := build("", "One", "Two")
	for want, data := range map[string][]byte{
		"no text layer": build("", ""), "truncated": whole[:len(whole)*2/3], "not a PDF": []byte("hello"), "damaged": []byte("%PDF-1.4\nnoise\n%%EOF"),
	} {
		if _, result := chunks(t, reader(t), "a.pdf", data); result.Status != ingest.Failed || !strings.Contains(result.Err.Error(), want) {
			t.Errorf("got %v, want %q", result.Err, want)
		}
	}
}

func TestCancellingAFileSparesTheReader(t *testing.T) {
	r, long := reader(t), make([]string, 250)
	for i := range long {
		long[i] = strings.Repeat("word ", 2000)
	}
	for _, after := range []time.Duration{0, 20 * time.Millisecond, 40 * time.Millisecond} {
		ctx, cancel := context.WithTimeout(t.Context(), after)
		_, err := r.ReadPDF(ctx, build("", long...))
		if cancel(); err != nil && !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
	}
	if pdf, err := r.ReadPDF(t.Context(), build("", "Still here")); err != nil || pdf.Pages[0] != "Still here" {
		t.Errorf("got %+v: %v", pdf, err)
	}
}

func TestMend(t *testing.T) {
	pages := []string{"a ﬁne exam\x02ple,\r\nopen\x02source, non\x02English, 3\x02fold", "Open-source"}
	if layout.Mend(pages); pages[0] != "a fine example,\nopen-source, non-English, 3-fold" {
		t.Errorf("got %q", pages[0])
	}
}

// The evaluation set has files of every format, so it is read from here.
func TestOrdinaryDocuments(t *testing.T) {
	dir := testenv.Data(t, "documents")
	var manifest []struct {
		File, Password, Expect string
		Pages                  int
		Must                   []string `json:"must_contain"`
		MustNot                []string `json:"must_not_contain"`
	}
	if data, err := os.ReadFile(filepath.Join(dir, "manifest.json")); err != nil || json.Unmarshal(data, &manifest) != nil {
		t.Fatal("cannot read the manifest:", err)
	}
	fold := func(text string) string { return strings.Join(strings.Fields(norm.NFKC.String(text)), " ") }
	for _, want := range manifest {
		data, _ := os.ReadFile(filepath.Join(dir, want.File))
		got, result := chunks(t, reader(t, want.Password), want.File, data)
		if want.Expect == "no_text" && strings.Contains(fmt.Sprint(result.Err), "no text layer") {
			continue
		}
		if len(got) == 0 || got[len(got)-1].Place.Page != want.Pages || want.Expect != "" {
			t.Errorf("%s: %d chunks, %v", want.File, len(got), result.Err)
		}
		found := map[string]bool{}
		for _, e := range got {
			for _, phrase := range append(want.Must, want.MustNot...) {
				found[phrase] = found[phrase] || strings.Contains(fold(e.Text), fold(phrase))
			}
		}
		for i, phrase := range append(want.Must, want.MustNot...) {
			if found[phrase] != (i < len(want.Must)) {
				t.Errorf("%s: %q in a chunk is %v", want.File, phrase, found[phrase])
			}
		}
	}
}
