package web_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/testkit/example"
	"github.com/memstone/memstone/server/web"
)

func ExampleNewHandler() {
	ctx := context.Background()
	mem, remove := example.Store() // from engine.Open in a real program
	defer remove()
	_, secret, err := mem.CreateToken(ctx, engine.Token{Scope: "acme/ana", Write: true})
	example.Check(err)

	server := httptest.NewServer(web.NewHandler(mem, web.Options{}))
	defer server.Close()

	post, err := http.NewRequestWithContext(ctx, http.MethodPost, server.URL+"/v1/remember", strings.NewReader(`{"text": "Pia keeps bees"}`))
	example.Check(err)
	post.Header.Set("Authorization", "Bearer "+secret)
	response, err := server.Client().Do(post)
	example.Check(err)
	defer response.Body.Close()

	var result engine.Result
	example.Check(json.NewDecoder(response.Body).Decode(&result))
	fmt.Println(result.Action)
	// Output: added
}
