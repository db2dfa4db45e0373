package format

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/memstone/memstone/ingest/internal/cell"
	"github.com/memstone/memstone/ingest/internal/doc"
)

var noStyle cell.Style

func openDocumentOf(body string) string {
	return zipped(map[string]string{"META-INF/manifest.xml": "<manifest/>", "content.xml": "<office:body>" + body + "</office:body>"})
}

func bookOf(chapter string, more map[string]string) string {
	parts := map[string]string{
		"META-INF/container.xml": `<container><rootfile full-path="OPS/book.opf"/></container>`,
		"OPS/book.opf": `<package><dc:title>Rivers</dc:title><dc:date>2020-05-06</dc:date><item id="b" href="a.xhtml" media-type="application/xhtml+xml"/>
			<item id="a" href="Part%201.xhtml" media-type="application/xhtml+xml"/><itemref idref="a"/><itemref idref="b"/></package>`,
		"OPS/Part 1.xhtml": chapter, "OPS/a.xhtml": "<p>The end.</p>",
	}
	for name, content := range more {
		parts[name] = content
	}
	return zipped(parts)
}

// The files in testdata were written by python-pptx, odfpy and xlwt.
func TestSlidesBooksAndOldWorkbooks(t *testing.T) {
	checkFixtures(t, map[string]sample{
		"slides.pptx": {want: `[Plan] @2024-03-05 Plan
			[Plan] @2024-03-05 Ship in May⏎Отдохнуть в июне
			[Plan] @2024-03-05 Speak slowly
			[Costs] @2024-03-05 Costs
			[Costs] @2024-03-05 Item: Tea; Sum: 3 {Sum=3}`},
		"letter.odt": {want: "[Plan] Plan\n[Plan] Ship  in May\n[Plan] - Отдохнуть\n[Plan] Item: Tea; Kind: green; Sum: 3 {Sum=3}"},
		"sheet.ods":  {want: cafe + taxi},
	})
	check(t, map[string]sample{
		"a book": {"a.epub", bookOf(`<html><head><title/></head><body><h1>Spring</h1><p>The river<a id="p1"/> rose.</p></body></html>`, nil),
			"[Rivers] @2020-05-06 Rivers\n[Rivers > Spring] @2020-05-06 Spring\n[Rivers > Spring] @2020-05-06 The river rose.\n[Rivers > Spring] @2020-05-06 The end.", ""},
		"a page as XLS": {"a.xls", "<table><tr><td colspan=3>Statement<tr><td>Date<td>Place<td>Amount<tr><td>2024-03-05<td>Cafe<td>-12.5<tr><td>2024-03-17<td>Taxi<td>7</table>",
			"Statement\n" + cafe + taxi, ""},
		"tabs as XLS": {"a.xls", strings.ReplaceAll(header+body, ",", "\t"), cafe + taxi, ""},
		"XML as XLS":  {"a.xls", xmlWorkbook, cafe, ""},
	})
	// The second sheet's strings run over several records, in narrow and wide letters.
	got := read(t, "a.xls", fixture(t, "workbook.xls")).outline()
	if !strings.HasPrefix(got, cafe+taxi) || strings.Count(got, "[Слова] Word: ") != 600 || !strings.Contains(got, "Word: слово номер 599; N: 5.99 {N=5.99}") {
		t.Errorf("got %.400s", got)
	}
}

const xmlWorkbook = `<?xml version="1.0"?><Workbook xmlns=` + xmlSheetMark + `><Worksheet ss:Name="Sheet1"><Row><Cell><Data>Date</Data></Cell><Cell><Data>Place</Data></Cell>
	<Cell ss:Index="4"><Data>Amount</Data></Cell></Row><Row><Cell><Data ss:Type="DateTime">2024-03-05T00:00:00.000</Data></Cell>
	<Cell ss:MergeAcross="1"><Data>Cafe</Data></Cell><Cell><Data ss:Type="Number">-12.5</Data></Cell></Row></Worksheet></Workbook>`

func TestFilesOfTheNewerFormatsNameWhatIsWrong(t *testing.T) {
	half := func(s string) string { return s[:len(s)/2] }
	for _, c := range [][3]string{
		{"a.pptx", half(fixture(t, "slides.pptx")), "truncated"}, {"a.xls", half(fixture(t, "workbook.xls")), "truncated"},
		{"a.zip", half(zipped(map[string]string{"a.txt": "b"})), "truncated"}, {"a.ofx", half(ofxFile), "truncated"},
		{"a.ipynb", half(fixture(t, "notebook.ipynb")), "truncated"}, {"a.json", half(fixture(t, "telegram.json")), "truncated"},
		{"a.ipynb", "{}", "not a Jupyter notebook"}, {"a.eml", "Dear Ana,\n", "headers of an e-mail"}, {"a.pptx", officeMagic + "....", "password"},
		{"a.epub", bookOf("x", map[string]string{"META-INF/encryption.xml": `<e><CipherReference URI="OPS/a.xhtml"/></e>`}), "DRM"},
		{"a.odt", zipped(map[string]string{"META-INF/manifest.xml": "<m><manifest:encryption-data/></m>"}), "password"},
	} {
		if err := readWith(c[0], c[1], noStyle).err; !strings.Contains(fmt.Sprint(err), c[2]) {
			t.Errorf("%s (%.20q): got %v, want %q", c[0], c[1], err, c[2])
		}
	}
}

func FuzzExports(f *testing.F) {
	names := []string{"whatsapp.txt", "telegram.json", "slack-2025-03-17.json", "claude-code.jsonl", "chatgpt-export.json", "a.ipynb", "a.ofx", "a.xls", "a.go"}
	for i, name := range names[:5] {
		f.Add(uint8(i), fixture(f, name))
	}
	for i, content := range []string{`{"cells":[{"cell_type":"code","source":["a"],"outputs":[{"text":"b"}]}]}`, ofxFile, xmlWorkbook, "f {\n\n\t\"" + strings.Repeat("aB3", 50) + "\n}"} {
		f.Add(uint8(5+i), content)
	}
	f.Fuzz(func(t *testing.T, kind uint8, content string) {
		sound(t, readWith(names[int(kind)%len(names)], content, noStyle))
	})
}

func FuzzZippedXML(f *testing.F) {
	f.Add(`<office:spreadsheet><table:table><table:table-row table:number-rows-repeated="2"><table:table-cell office:value="1"><text:p>a</text:p></table:table-cell></table:table-row></table:table></office:spreadsheet>`)
	f.Add(`<text:list-item><text:h text:outline-level="2">a<text:s/></text:h></text:list-item>`)
	f.Add(`<p:sp><p:ph type="title"/><a:p><a:t>a</a:t></a:p></p:sp><a:tbl><a:tblPr firstRow="1"/><a:tr><a:tc><a:t>b</a:t></a:tc></a:tr></a:tbl>`)
	f.Fuzz(func(t *testing.T, content string) {
		sound(t, readWith("a.odt", openDocumentOf(content), noStyle))
		sound(t, readWith("a.epub", bookOf(content, nil), noStyle))
		sound(t, readWith("a.pptx", zipped(map[string]string{
			"ppt/presentation.xml": `<p:sldId r:id="a"/>`, "ppt/_rels/presentation.xml.rels": `<R Id="a" Target="s.xml"/>`, "ppt/s.xml": content,
		}), noStyle))
	})
}

func FuzzBIFF(f *testing.F) {
	stream, err := workbookStream([]byte(fixture(f, "small.xls")))
	if err != nil {
		f.Fatal(err)
	}
	f.Add(stream)
	f.Fuzz(func(t *testing.T, stream []byte) {
		r := &reading{}
		r.Writer = &doc.Writer{Now: time.Now(), Emit: func(b doc.Block) error {
			r.blocks = append(r.blocks, b)
			return nil
		}}
		r.err = readBIFF(r.Writer, stream, Options{MaxUnpacked: 1 << 20})
		sound(t, r)
	})
}

func FuzzXLS(f *testing.F) {
	f.Add(fixture(f, "small.xls"))
	f.Fuzz(func(t *testing.T, content string) { sound(t, readWith("a.xls", content, noStyle)) })
}
