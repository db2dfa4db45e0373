package format

import (
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/memstone/memstone/ingest/internal/charset"
)

// maxDirectory bounds an archive's list of files, which is held in memory several times over.
const maxDirectory = 16 << 20

// openZip lists the files of a ZIP archive.
func (in *Input) openZip() (*zip.Reader, error) {
	data, size := in.Data, in.Size
	if len(in.packing) > 0 || in.open != nil {
		unpacked, err := in.whole()
		if err != nil {
			return nil, err
		}
		data, size = bytes.NewReader(unpacked), int64(len(unpacked))
	}
	limited := &limitedReaderAt{data, maxDirectory}
	archive, err := zip.NewReader(limited, size)
	switch {
	case limited.left < 0:
		return nil, tooLarge("its list of files", maxDirectory)
	case err != nil && !errors.Is(err, zip.ErrInsecurePath):
		return nil, damaged("ZIP", err)
	}
	limited.left = 1 << 62
	return archive, nil
}

type limitedReaderAt struct {
	data io.ReaderAt
	left int64
}

func (l *limitedReaderAt) ReadAt(p []byte, offset int64) (int, error) {
	if l.left -= int64(len(p)); l.left < 0 {
		return 0, io.ErrUnexpectedEOF
	}
	return l.data.ReadAt(p, offset)
}

// archive reads the files of a ZIP archive in the order of their names. Nothing is written
// to disk, so a name is only ever a label.
func (in *Input) archive() error {
	archive, err := in.openZip()
	if err != nil {
		return err
	}
	files := slices.DeleteFunc(archive.File, func(f *zip.File) bool { return f.FileInfo().IsDir() })
	const encrypted = 1 // a flag of the format
	if len(files) > 0 && !slices.ContainsFunc(files, func(f *zip.File) bool { return f.Flags&encrypted == 0 }) {
		return errors.New("the archive needs a password; unpack it first")
	}
	if err := decodeNames(files); err != nil {
		return err
	}
	slices.SortStableFunc(files, func(a, b *zip.File) int { return strings.Compare(a.Name, b.Name) })
	for _, f := range files {
		// archive/zip fails a file that exceeds the size that it declares.
		if err := in.spend(f.UncompressedSize64); err != nil {
			return err
		}
	}
	in.people = slackPeople(files)
	ps := parts{Input: in, skipped: map[string]int{}}
	for _, f := range files {
		folder, name := path.Split(f.Name)
		switch {
		case isHiddenPath(f.Name):
			ps.skipped["hidden"]++
		case !f.Mode().IsRegular():
			ps.skipped["symbolic link"]++
		case f.Flags&encrypted != 0:
			in.w.Warn("%s is left out: it needs a password", f.Name)
		default:
			file := File{Name: name, Folder: path.Base(folder), Size: int64(f.UncompressedSize64)}
			if err := ps.read(in.w, part{File: file, open: f.Open, path: f.Name, key: f.Name}); err != nil {
				return err
			}
		}
	}
	ps.noteSkipped("file")
	return nil
}

// decodeNames makes the names UTF-8 with forward slashes. Windows writes them in its code page.
func decodeNames(files []*zip.File) error {
	var all strings.Builder
	for _, f := range files {
		all.WriteString(f.Name + "\n")
	}
	c, err := charset.Detect(strings.NewReader(all.String()), "")
	if err != nil {
		return err
	}
	for _, f := range files {
		name, err := io.ReadAll(c.Decode(strings.NewReader(f.Name)))
		if err != nil {
			return err
		}
		f.Name = strings.TrimPrefix(strings.ReplaceAll(string(name), `\`, "/"), "./")
	}
	return nil
}

func isHiddenPath(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), func(element string) bool {
		return strings.HasPrefix(element, ".") && element != ".." || strings.HasPrefix(element, "~$") || element == "__MACOSX"
	})
}
