package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
)

const (
	maxFileSize = 16 << 30
	// unknownSize stands for a length that a proxy has removed. The hash then tells
	// whether a download is whole.
	unknownSize = -1
)

// remoteFile is what the hub says of a file.
type remoteFile struct {
	name, url    string
	commit, hash string
	size         int64
}

func (c *client) stat(ctx context.Context, model, revision, file string) (remoteFile, error) {
	if c.offline {
		return remoteFile{}, errors.New("it is not in the cache, and HF_HUB_OFFLINE forbids the network")
	}
	f := remoteFile{name: file, url: c.endpoint + "/" + model + "/resolve/" + url.PathEscape(revision) + "/" + file}
	read := func(resp *http.Response, _ func()) error { return f.describe(resp) }
	err := c.retry(ctx, func() error {
		return c.send(ctx, request{method: http.MethodHead, url: f.url, patience: c.statTimeout, read: read})
	})
	return f, err
}

// describe fills f in from the answer to a HEAD.
func (f *remoteFile) describe(resp *http.Response) error {
	h := resp.Header
	f.commit = h.Get("X-Repo-Commit")
	f.hash = strings.Trim(strings.TrimPrefix(cmp.Or(h.Get("X-Linked-Etag"), h.Get("ETag")), "W/"), `"`)
	// The commit and hash become parts of paths.
	if !commitHash.MatchString(f.commit) || !contentHash.MatchString(f.hash) {
		return fmt.Errorf("%s gave no commit or hash, so it is not a Hugging Face hub or a proxy answered in its place; check HF_ENDPOINT",
			resp.Request.URL.Host)
	}
	size := h.Get("X-Linked-Size")
	if size == "" && resp.StatusCode == http.StatusOK {
		size = h.Get("Content-Length")
	}
	var err error
	f.size, err = strconv.ParseInt(size, 10, 64)
	if err != nil || f.size <= 0 { // some proxies give every HEAD the length 0
		f.size = unknownSize
	}
	if f.size > maxFileSize {
		return fmt.Errorf("it has %d bytes, and the limit is %d GiB", f.size, maxFileSize>>30)
	}
	return nil
}

// download appends to dst whatever it lacks of f. The caller checks the result.
func (c *client) download(ctx context.Context, f remoteFile, dst *os.File) error {
	d := &transfer{client: c, file: f, dst: dst}
	err := c.retry(ctx, func() error { return d.resume(ctx) })
	if errors.Is(err, errPastTheEnd) {
		return nil
	}
	return err
}

// transfer is a download across its attempts.
type transfer struct {
	client *client
	file   remoteFile
	dst    *os.File
	done   int64 // the length of dst
	best   int64 // the most that dst held before this attempt
}

func (d *transfer) resume(ctx context.Context) (err error) {
	d.done, err = d.dst.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	if d.file.size != unknownSize && d.done >= d.file.size {
		return nil
	}
	d.best = max(d.best, d.done)
	return d.client.send(ctx, request{
		method: http.MethodGet, url: d.file.url, from: d.done, patience: d.client.readTimeout, read: d.receive,
	})
}

func (d *transfer) receive(resp *http.Response, alive func()) error {
	host := resp.Request.URL.Host
	if resp.StatusCode != http.StatusPartialContent {
		if d.file.size != unknownSize && resp.ContentLength >= 0 && resp.ContentLength != d.file.size {
			return fmt.Errorf("%s sent %d bytes in place of %d; a firewall or proxy may block that host", host, resp.ContentLength, d.file.size)
		}
		if err := restart(d.dst); err != nil {
			return err
		}
		d.done = 0
	}
	total := d.file.size
	if total == unknownSize && resp.ContentLength >= 0 {
		total = min(d.done+resp.ContentLength, maxFileSize)
	}
	limit := total
	if total == unknownSize {
		limit = maxFileSize
	}

	var readErr error
	buffer := make([]byte, 256<<10)
	for d.done < limit && readErr == nil {
		var n int
		n, readErr = resp.Body.Read(buffer[:min(int64(len(buffer)), limit-d.done)])
		if _, err := d.dst.Write(buffer[:n]); err != nil {
			return err
		}
		d.done += int64(n)
		if total != unknownSize {
			d.client.progress(d.file.name, d.done, total)
		}
		alive()
	}
	if d.done == limit {
		return nil
	}
	// With no length, a connection that was cut may look like the end of the file.
	if total == unknownSize && errors.Is(readErr, io.EOF) && verify(d.dst.Name(), d.file.hash) == nil {
		d.client.progress(d.file.name, d.done, d.done)
		return nil
	}
	return &transient{cause: fmt.Errorf("the download from %s broke off: %w", host, readErr), advanced: d.done > d.best}
}
