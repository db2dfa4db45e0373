package format

import (
	"archive/zip"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/memstone/memstone/ingest/internal/cell"
)

func zipped(parts map[string]string) string {
	var out strings.Builder
	archive := zip.NewWriter(&out)
	for name, content := range parts {
		w, _ := archive.Create(name)
		_, _ = w.Write([]byte(content))
	}
	archive.Close()
	return out.String()
}

func word(body string, parts map[string]string) string {
	if parts == nil {
		parts = map[string]string{}
	}
	parts["word/document.xml"] = "<w:document><w:body>" + body + "</w:body></w:document>"
	return zipped(parts)
}

// wordXML spells out (text) as a run, and {…} as a paragraph.
var wordXML = strings.NewReplacer("(", "<w:r><w:t>", ")", "</w:t></w:r>", "{", "<w:p>", "}", "</w:p>", "[", "<w:tc><w:p>", "]", "</w:p></w:tc>").Replace

var wordBody = wordXML(`{<w:pPr><w:pStyle w:val="1"/></w:pPr>(Plan)}
	{(Jo)(ined)<w:del>(gone)</w:del><w:r><w:br/><w:instrText>PAGE</w:instrText></w:r>(next)<w:footnoteReference w:id="2"/>}
	{<mc:AlternateContent><mc:Choice>{(Box)}</mc:Choice><mc:Fallback>{(Box)}</mc:Fallback></mc:AlternateContent>}
	<w:tbl><w:tr>[(Item)][(Kind)][(Sum)]</w:tr><w:tr>[(Tea)][][(3)]</w:tr></w:tbl>
	<w:tbl><w:tr>[(Name)][(Ana)]</w:tr><w:tr>[(Pets)]<w:tc><w:tbl><w:tr>[(cat)][(dog)]</w:tr></w:tbl></w:tc></w:tr></w:tbl>`)

func TestDOCX(t *testing.T) {
	file := word(wordBody, map[string]string{
		"word/styles.xml":    `<w:styles><w:style w:styleId="1"><w:name w:val="heading 1"/></w:style></w:styles>`,
		"word/footnotes.xml": wordXML(`<w:footnotes><w:footnote w:id="0">{}</w:footnote><w:footnote w:id="2">{(Note)}</w:footnote></w:footnotes>`),
	})
	want := `[Plan] Plan
			[Plan] Joined⏎next[2]
			[Plan] Box
			[Plan] Item: Tea; Sum: 3 {Sum=3}
			[Plan] Name | Ana
			[Plan] Pets | cat | dog
			[Footnotes] [2] Note`
	dated := word(wordXML("{(x)}"), map[string]string{"docProps/core.xml": "<p><dcterms:modified>2024-03-05T00:00:00Z</dcterms:modified></p>"})
	check(t, map[string]sample{
		"named": {"a.docx", file, want, ""}, "unnamed": {"", file, want, ""}, "packed": {"a.docx.gz", gzipped(file), want, ""},
		"dated": {"a.docx", dated, "@2024-03-05 x", ""},
	})
}

func TestXLSX(t *testing.T) {
	for _, from1904 := range []bool{false, true} {
		f := excelize.NewFile()
		must := func(err error) {
			if t.Helper(); err != nil {
				t.Fatal(err)
			}
		}
		styled := func(at, format string) {
			style, err := f.NewStyle(&excelize.Style{CustomNumFmt: &format})
			must(err)
			must(f.SetCellStyle("Trip", at, at, style))
		}
		must(f.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &from1904}))
		must(f.SetDocProps(&excelize.DocProperties{Modified: "2025-01-02T00:00:00Z"}))
		must(f.SetSheetName("Sheet1", "Trip"))
		must(f.SetCellValue("Trip", "B1", "Costs"))
		must(f.SetSheetRow("Trip", "B3", &[]any{"When", "Place", "Sum", "Tax", "Zip", "Paid", "Twice"}))
		must(f.SetSheetRow("Trip", "B4", &[]any{time.Date(2024, 3, 4, 9, 30, 0, 0, time.UTC), "Café\nbar", 1.234, 0.07, 501, true}))
		styled("D4", `#,##0.00 "days"`)
		styled("E4", "0%")
		styled("F4", "00000")
		must(f.SetCellFormula("Trip", "H4", "D4*2"))
		_, err := f.NewSheet("Sheet2")
		must(err)
		must(f.SetSheetRow("Sheet2", "A1", &[]any{1, 2}))
		_, err = f.NewSheet("About")
		must(err)
		must(f.SetSheetCol("About", "A1", &[]any{"Made for the trip", "Ask Ana"}))
		data, err := f.WriteToBuffer()
		must(err)
		check(t, map[string]sample{"workbook": {"a.xlsx", data.String(), `[Trip] @2025-01-02 Costs
			[Trip] @2024-03-04 09:30:00 When: 2024-03-04 09:30:00; Place: Café bar; Sum: 1.234; Tax: 7%; Zip: 00501; Paid: true {Sum=1.234} {Tax=7}
			@2025-01-02 Sheet2
			@2025-01-02 A: 1; B: 2 {A=1} {B=2}
			[About] @2025-01-02 Made for the trip
			[About] @2025-01-02 Ask Ana`, "no saved result"}})
		if p := read(t, "a.xlsx", data.String()).blocks[1].Place; p.Sheet != "Trip" || p.Row != 4 {
			t.Errorf("the place is %+v", p)
		}
	}
}

func FuzzOffice(f *testing.F) {
	f.Add(wordBody, false)
	f.Add(`<row r="1"><c r="A1" t="s"><v>0</v></c><c t="inlineStr"><is><t>b_x000A_</t></is></c></row><row><c s="1"><v>45000.5</v></c><c t="b"><v>1</v></c></row>`, true)
	f.Fuzz(func(t *testing.T, xml string, sheet bool) {
		file := word(xml, nil)
		if sheet {
			file = zipped(map[string]string{
				"xl/workbook.xml": `<w><sheet name="S"/></w>`, "xl/sharedStrings.xml": "<sst><si><t>a</t></si></sst>",
				"xl/styles.xml": `<s><xf/><xf numFmtId="14"/><xf numFmtId="9"/><xf numFmtId="20"/></s>`, "xl/worksheets/sheet1.xml": "<w>" + xml + "</w>",
			})
		}
		sound(t, readWith("", file, cell.Style{}))
	})
}
