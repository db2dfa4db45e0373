package pdf

import (
	"bytes"
	"fmt"
	"image"
	"image/jpeg"
	"testing"
)

// scanOf returns a PDF that holds only a picture of the first page of another.
func scanOf(t *testing.T, original []byte) []byte {
	var picture bytes.Buffer
	var size image.Point
	err := reader(t).RenderPDF(t.Context(), original, []int{0}, func(_ int, page image.Image) error {
		size = page.Bounds().Size()
		return jpeg.Encode(&picture, page, nil)
	})
	if err != nil {
		t.Fatal(err)
	}
	const drawing = "595 0 0 842 0 0 cm /I Do"
	return assemble([]string{
		"<</Type/Catalog/Pages 2 0 R>>",
		"<</Type/Pages/Count 1/Kids[3 0 R]>>",
		"<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents 4 0 R/Resources<</XObject<</I 5 0 R>>>>>>",
		fmt.Sprintf("<</Length %d>>stream\n%s\nendstream", len(drawing), drawing),
		fmt.Sprintf("<</Subtype/Image/Width %d/Height %d/ColorSpace/DeviceGray/BitsPerComponent 8/Filter/DCTDecode/Length %d>>stream\n%s\nendstream",
			size.X, size.Y, picture.Len(), picture.Bytes()),
	}, "")
}
