package wire

import (
	"reflect"

	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
)

// Op names an operation, and ties the type of its request to that of its reply.
type Op[Request, Reply any] struct {
	Name string
	// Metered marks a read whose memory grows with what it finds. If its context has a
	// meter, that is charged. A write is never metered, so it never fails half done.
	Metered bool
}

// Shape describes an operation.
type Shape struct {
	Name           string
	Request, Reply reflect.Type
}

// Shapes lists every operation.
var Shapes []Shape

func define[Request, Reply any](name string) Op[Request, Reply] {
	Shapes = append(Shapes, Shape{name, reflect.TypeFor[Request](), reflect.TypeFor[Reply]()})
	return Op[Request, Reply]{Name: name}
}

func defineMetered[Request, Reply any](name string) Op[Request, Reply] {
	op := define[Request, Reply](name)
	op.Metered = true
	return op
}

// The operations that write to the caller's scope.
var (
	Remember = define[RememberRequest, RememberReply]("remember")
	Apply    = define[ApplyRequest, ApplyReply]("apply")
	Change   = define[ChangeRequest, None]("change")
	Settle   = define[SettleRequest, None]("settle")
	Review   = define[ReviewRequest, ReviewReply]("review")
	Stage    = define[StageRequest, StageReply]("stage")
	Switch   = define[SwitchRequest, SwitchReply]("switch")
	Import   = define[ImportRequest, []Imported]("import")
	Supply   = define[[]store.Vectors, None]("supply")
	Retain   = define[RetainRequest, None]("retain")
	SetQuota = define[store.Quota, None]("set-quota")
	Erase    = define[EraseRequest, EraseReply]("erase")
)

// The operations that read what is in the caller's reach.
var (
	Get       = defineMetered[record.ID, Found]("get")
	History   = defineMetered[record.ID, []Found]("history")
	Around    = defineMetered[AroundRequest, []Found]("around")
	Lookup    = defineMetered[LookupRequest, Found]("lookup")
	List      = defineMetered[ListRequest, ListPage]("list")
	Passages  = defineMetered[PassagesRequest, []Found]("passages")
	Revision  = define[None, uint64]("revision")
	Tally     = define[Selection, []store.Tally]("tally")
	Summarize = define[SummarizeRequest, Summary]("summarize")
	Respell   = define[Selection, Respelled]("respell")
	Recall    = defineMetered[RecallRequest, RecallReply]("recall")
	Context   = defineMetered[ContextRequest, ContextReply]("context")
	Profile   = defineMetered[Selection, []Found]("profile")
	Changes   = defineMetered[ChangesRequest, ChangesReply]("changes")
	Export    = define[Cursor, ExportPage]("export")
	Lacking   = define[Cursor, LackingPage]("lacking")
)

// The operations on the whole store.
var (
	Space      = define[*store.Space, store.Space]("space")
	Embed      = define[EmbedRequest, EmbedReply]("embed")
	Count      = define[CountRequest, CountReply]("count")
	Worth      = define[[]string, []float64]("worth")
	BeginMove  = define[store.Space, store.Space]("begin-move")
	FinishMove = define[uint32, None]("finish-move")
	Config     = define[None, map[string]string]("config")
	Configure  = define[Setting, None]("configure")
	Scopes     = define[string, []store.ScopeInfo]("scopes")
	Stats      = define[None, StatsReply]("stats")
	Backup     = define[string, None]("backup")
	Check      = define[CheckRequest, []store.Problem]("check")
	Sweep      = define[None, int]("sweep")
	Erasures   = define[None, []store.Erasure]("erasures")
	Replay     = define[[]store.Erasure, ReplayReply]("replay")
	Grant      = define[GrantRequest, None]("grant")
	Revoke     = define[string, None]("revoke")
	Quotas     = define[string, []QuotaUsage]("quotas")
	Tokens     = define[string, []store.Token]("tokens")
)
