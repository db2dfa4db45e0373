package record

// overhead is about what a record takes in memory beside its content.
const overhead = 512

// ContentSize counts the bytes that a writer gives: the text, payload, tags, metadata and
// names.
func (r *Record) ContentSize() int {
	size := len(r.Text) + len(r.Payload) + len(r.Key) + len(r.Speaker) + len(r.Session) + len(r.Document)
	size += len(r.Place.Sheet) + len(r.Place.URL)
	for _, heading := range r.Place.Headings {
		size += len(heading)
	}
	for _, tag := range r.Tags {
		size += len(tag)
	}
	for _, field := range r.Meta {
		size += len(field.Key) + len(field.Text)
	}
	return size
}

// Size is about the memory that a record takes. Nil takes none.
func (r *Record) Size() int {
	if r == nil {
		return 0
	}
	size := overhead + r.ContentSize()
	for _, origins := range r.Origins {
		size += len(origins) * len(ID{})
	}
	return size
}

// SizeOf adds up the sizes of records.
func SizeOf(records []*Record) int {
	size := 0
	for _, r := range records {
		size += r.Size()
	}
	return size
}
