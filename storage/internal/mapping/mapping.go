// Package mapping maps files copy-on-write. It exists because mmap-go flushes such
// a mapping before unmapping it, which on Windows fails and leaves the file mapped,
// and a mapped file cannot be deleted there.
package mapping
