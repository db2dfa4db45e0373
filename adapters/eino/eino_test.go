package eino

import (
	"errors"
	"reflect"
	"testing"

	"github.com/cloudwego/eino/components/indexer"
	"github.com/cloudwego/eino/components/retriever"
	"github.com/cloudwego/eino/compose"
	"github.com/cloudwego/eino/schema"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/testkit/llmtest"
)

func TestInEinoChains(t *testing.T) {
	ctx := t.Context()
	_, s := llmtest.Scope(t, engine.Options{})
	store := llmtest.Must(compose.NewChain[[]*schema.Document, []string]().AppendIndexer(Indexer{Scope: s}).Compile(ctx))
	find := llmtest.Must(compose.NewChain[string, []*schema.Document]().AppendRetriever(Retriever{Scope: s}).Compile(ctx))

	ids := llmtest.Must(store.Invoke(ctx, []*schema.Document{{ID: "a", Content: "the port is 7010"}, {Content: "otters hold hands"}}))
	llmtest.Must(store.Invoke(ctx, []*schema.Document{{ID: "a", Content: "the port is 7020", MetaData: map[string]any{"page": 3, "path": []string{"x"}}}}))
	docs := llmtest.Must(find.Invoke(ctx, "which port?"))
	if len(docs) != 2 || docs[0].ID != ids[0] || docs[1].ID != ids[1] || docs[0].Content != "the port is 7020" || docs[0].Score() <= docs[1].Score() {
		t.Fatalf("%v, stored as %v", docs, ids)
	}
	if meta := docs[0].MetaData; meta["page"] != 3.0 || !reflect.DeepEqual(meta["path"], []any{"x"}) || meta[MemoryKey].(engine.Memory).Source != engine.SourceExternal {
		t.Errorf("%v", meta)
	}
	for _, o := range []retriever.Option{retriever.WithTopK(1), retriever.WithScoreThreshold(docs[0].Score())} {
		if got := llmtest.Must(find.Invoke(ctx, "which port?", compose.WithRetrieverOption(o))); len(got) != 1 {
			t.Errorf("%v", got)
		}
	}
}

func TestIndexesAndFilters(t *testing.T) {
	ctx := t.Context()
	_, s := llmtest.Scope(t, engine.Options{})
	for page, index := range []string{"old", "new"} {
		llmtest.Must(Indexer{Scope: s}.Store(ctx, []*schema.Document{{ID: "a", Content: "manual " + index, MetaData: map[string]any{"page": page}}}, indexer.WithIndex(index)))
	}
	if docs := llmtest.Must(Retriever{Scope: s}.Retrieve(ctx, "manual", retriever.WithIndex("old"))); len(docs) != 1 || docs[0].Content != "manual old" {
		t.Errorf("%v", docs)
	}
	paged := Retriever{Scope: s, Query: engine.Query{Filter: engine.Filter{Where: []engine.Condition{{Key: "page", Op: ">", Value: engine.Number(0)}}}}}
	if docs := llmtest.Must(paged.Retrieve(ctx, "manual")); len(docs) != 1 || docs[0].Content != "manual new" {
		t.Errorf("%v", docs)
	}
	if _, err := paged.Retrieve(ctx, "manual", retriever.WithDSLInfo(map[string]any{"page": 1})); !errors.Is(err, engine.ErrInvalid) {
		t.Errorf("a filter that is not understood must not be ignored: %v", err)
	}
	if ids, err := (Indexer{Scope: s}).Store(ctx, []*schema.Document{{ID: "empty"}, {ID: "b", Content: "fine"}}); !errors.Is(err, engine.ErrInvalid) || ids[0] != "" || ids[1] != "b" {
		t.Errorf("%q, %v", ids, err)
	}
}

func TestOutdatedClaimsAreLeftOut(t *testing.T) {
	_, s := llmtest.Scope(t, engine.Options{Judge: llmtest.MoveJudge{}})
	llmtest.Must(s.RememberBatch(t.Context(), []engine.Entry{{Text: llmtest.TwoClaims}, {Text: llmtest.Move}}))
	if docs := llmtest.Must(Retriever{Scope: s}.Retrieve(t.Context(), "bees")); docs[0].Content != "I keep bees" {
		t.Errorf("%v", docs)
	}
}
