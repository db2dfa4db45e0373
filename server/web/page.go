package web

import (
	"embed"
	"io/fs"
	"net"
	"net/http"
	"net/url"
)

// pageFiles are served as they are, with no build step. page/state.js is the place to start.
//
//go:embed page
var pageFiles embed.FS

func (s *server) handlePage(mux *http.ServeMux) {
	page, _ := fs.Sub(pageFiles, "page") // the folder is embedded
	mux.Handle("GET /{$}", http.FileServerFS(page))
	mux.Handle("GET /page/", http.FileServerFS(pageFiles))
	mux.HandleFunc("GET /store", s.nameStore)
}

type storeReply struct {
	Store string `json:"store"`
}

// nameStore needs no token, since it is for someone who has to make one. The name is of use
// only on this machine, so no one else is told.
func (s *server) nameStore(w http.ResponseWriter, r *http.Request) {
	proxied := r.Header.Get("Forwarded") != "" || r.Header.Get("X-Forwarded-For") != ""
	if proxied || !isLoopback(r.RemoteAddr) || !isLoopback(r.Host) {
		writeJSON(w, http.StatusOK, storeReply{})
		return
	}
	writeJSON(w, http.StatusOK, storeReply{s.Store})
}

func isLoopback(address string) bool {
	host := (&url.URL{Host: address}).Hostname()
	return host == "localhost" || net.ParseIP(host).IsLoopback()
}
