package mapping

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

// Private maps the first size bytes of an open file, which may then be closed.
func Private(file uintptr, size int) ([]byte, error) {
	section, err := windows.CreateFileMapping(windows.Handle(file), nil, windows.PAGE_WRITECOPY, 0, 0, nil)
	if err != nil {
		return nil, err
	}
	defer func() { _ = windows.CloseHandle(section) }() // the view keeps it alive
	address, err := windows.MapViewOfFile(section, windows.FILE_MAP_COPY, 0, 0, uintptr(size))
	if err != nil {
		return nil, err
	}
	// The memory is the system's, so the garbage collector never moves it.
	return unsafe.Slice((*byte)(unsafe.Add(nil, address)), size), nil
}

// Release unmaps what Private returned.
func Release(m []byte) error {
	return windows.UnmapViewOfFile(uintptr(unsafe.Pointer(unsafe.SliceData(m))))
}
