package dataset

import (
	"archive/zip"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// Source is where a public set is published.
type Source struct {
	URL     string
	Licence string
	// SHA256 is the file's digest in hex, or empty if it is not pinned.
	SHA256 string
}

const xquadURL = "https://raw.githubusercontent.com/google-deepmind/xquad/7d30520/xquad."

// Public returns the source of a set: locomo, scifact, xquad.en, xquad.ru or
// longmemeval.
func Public(name string) (Source, bool) {
	const xquad = "XQuAD by Artetxe, Ruder and Yogatama: CC BY-SA 4.0"
	s, ok := map[string]Source{
		"locomo": {
			"https://raw.githubusercontent.com/snap-research/locomo/3eb6f2c/data/locomo10.json",
			"LoCoMo by Maharana and others: CC BY-NC 4.0, not for commercial use",
			"79fa87e90f04081343b8c8debecb80a9a6842b76a7aa537dc9fdf651ea698ff4",
		},
		"scifact": {
			"https://public.ukp.informatik.tu-darmstadt.de/thakur/BEIR/datasets/scifact.zip",
			"SciFact by Wadden and others: claims CC BY 4.0, abstracts ODC-By 1.0", "",
		},
		"xquad.en": {xquadURL + "en.json", xquad, "e4c57d1c9143aaa1c5d265ba5987a65f4e69528d2a98f29d6e75019b10344f29"},
		"xquad.ru": {xquadURL + "ru.json", xquad, "208d5b1aa154c52b1b5c5eda16281e455e8fd198cdb9af3f469f0d6037d973bf"},
		"longmemeval": {
			"https://huggingface.co/datasets/xiaowu0162/longmemeval-cleaned/resolve/main/longmemeval_s_cleaned.json",
			"LongMemEval by Wu and others: MIT", "",
		},
	}[name]
	return s, ok
}

// maxDownload bounds a download, and each file unpacked from one.
const maxDownload = 1 << 30

// Fetch returns the path of the set in dir, and downloads it first if it is not
// there. A zip file in the BEIR layout gives the path of a folder.
func (s Source) Fetch(ctx context.Context, dir string) (string, error) {
	name, zipped := strings.CutSuffix(path.Base(s.URL), ".zip")
	target := filepath.Join(dir, name)
	if _, err := os.Stat(target); err == nil {
		return target, nil
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	// Work beside the target, so that it appears whole or not at all.
	work, err := os.MkdirTemp(dir, "partial-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(work)
	got := filepath.Join(work, "download")
	if err := s.download(ctx, got); err != nil {
		return "", fmt.Errorf("downloading %s: %w", s.URL, err)
	}
	if zipped {
		folder := filepath.Join(work, name)
		if err := unpackBEIR(got, name, folder); err != nil {
			return "", fmt.Errorf("unpacking %s: %w", s.URL, err)
		}
		got = folder
	}
	return target, os.Rename(got, target)
}

func (s Source) download(ctx context.Context, to string) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, s.URL, nil)
	if err != nil {
		return err
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return errors.New(resp.Status)
	}
	digest := sha256.New()
	if err := save(to, io.TeeReader(resp.Body, digest)); err != nil {
		return err
	}
	if got := hex.EncodeToString(digest.Sum(nil)); s.SHA256 != "" && got != s.SHA256 {
		return fmt.Errorf("its SHA-256 is %s, not %s", got, s.SHA256)
	}
	return nil
}

// unpackBEIR takes only the files that it knows by name, so the archive chooses
// no path.
func unpackBEIR(archive, root, to string) error {
	z, err := zip.OpenReader(archive)
	if err != nil {
		return err
	}
	defer z.Close()
	if err := os.MkdirAll(filepath.Join(to, "qrels"), 0o755); err != nil {
		return err
	}
	for _, name := range []string{"corpus.jsonl", "queries.jsonl", "qrels/test.tsv", "qrels/train.tsv", "qrels/dev.tsv"} {
		f, err := z.Open(root + "/" + name)
		if errors.Is(err, fs.ErrNotExist) && strings.HasPrefix(name, "qrels/") {
			continue
		}
		if err == nil {
			err = errors.Join(save(filepath.Join(to, filepath.FromSlash(name)), f), f.Close())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func save(path string, r io.Reader) error {
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	n, err := io.Copy(f, io.LimitReader(r, maxDownload+1))
	if n > maxDownload {
		err = fmt.Errorf("it is larger than %d MiB", maxDownload>>20)
	}
	return errors.Join(err, f.Close())
}
