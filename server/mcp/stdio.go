package mcp

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/memstone/memstone/agent/tools"
	"github.com/memstone/memstone/internal/bom"
)

const (
	maxLine = 16 << 20
	// At the end of input, the requests in flight have this long to be answered.
	grace = 5 * time.Second
)

// Serve serves one client, a JSON-RPC message per line, until in or ctx ends. Only a
// call of a tool asks open for the scope, so the handshake never waits for the store.
func Serve(ctx context.Context, in io.Reader, out io.Writer, open tools.Opener, o Options) error {
	s := newServer(open, o)
	// Calls end with ctx. The SDK would wait for them.
	s.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(call context.Context, method string, req sdk.Request) (sdk.Result, error) {
			call, cancel := context.WithCancel(call)
			defer cancel()
			defer context.AfterFunc(ctx, cancel)()
			return next(call, method, req)
		}
	})
	return s.Run(ctx, &stream{
		in: bufio.NewReader(in), out: out, pending: map[jsonrpc.ID]bool{},
		messages: make(chan jsonrpc.Message), answered: make(chan struct{}, 1), closed: make(chan struct{}),
	})
}

// stream stands in for the SDK's stdio transport, which ends the session at the first
// malformed line and drops the replies that are due when input ends. An editor does not
// restart a server that has died.
type stream struct {
	in       *bufio.Reader
	messages chan jsonrpc.Message
	readErr  error // set before messages is closed

	mu       sync.Mutex // guards out and pending
	out      io.Writer
	pending  map[jsonrpc.ID]bool
	answered chan struct{}

	closing sync.Once
	closed  chan struct{}
}

func (s *stream) Connect(context.Context) (sdk.Connection, error) {
	go s.receive()
	return s, nil
}

func (s *stream) SessionID() string { return "" }

func (s *stream) Close() error {
	s.closing.Do(func() { close(s.closed) })
	return nil
}

func (s *stream) Read(ctx context.Context) (jsonrpc.Message, error) {
	select {
	case m, ok := <-s.messages:
		if !ok {
			return nil, s.readErr
		}
		return m, nil
	case <-s.closed:
		return nil, io.EOF
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (s *stream) Write(_ context.Context, m jsonrpc.Message) error {
	line, err := jsonrpc.EncodeMessage(m)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if response, ok := m.(*jsonrpc.Response); ok {
		delete(s.pending, response.ID)
		select {
		case s.answered <- struct{}{}:
		default:
		}
	}
	_, err = s.out.Write(append(line, '\n'))
	return err
}

func (s *stream) receive() {
	defer close(s.messages)
	for s.readErr == nil {
		var line []byte
		line, s.readErr = s.nextLine()
		if m := s.decode(line); m != nil {
			select {
			case s.messages <- m:
			case <-s.closed:
				s.readErr = io.EOF
			}
		}
	}
	for deadline := time.After(grace); s.busy(); {
		select {
		case <-s.answered:
		case <-s.closed:
			return
		case <-deadline:
			return
		}
	}
}

func (s *stream) busy() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.pending) > 0
}

// nextLine keeps only enough of a line that is too long to show that it is.
func (s *stream) nextLine() (line []byte, err error) {
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var part []byte
		if part, err = s.in.ReadSlice('\n'); len(line) <= maxLine {
			line = append(line, part...)
		}
	}
	return line, err
}

// decode returns nil for a line that is blank, or that it has answered with an error.
func (s *stream) decode(line []byte) jsonrpc.Message {
	if len(line) > maxLine {
		s.refuse(jsonrpc.CodeInvalidRequest, fmt.Sprintf("the message is longer than the limit of %d MiB", maxLine>>20))
		return nil
	}
	if line = bytes.TrimSpace(bom.Strip(line)); len(line) == 0 {
		return nil
	}
	if !json.Valid(line) {
		s.refuse(jsonrpc.CodeParseError, "the line is not JSON")
		return nil
	}
	m, err := jsonrpc.DecodeMessage(line)
	if err != nil {
		s.refuse(jsonrpc.CodeInvalidRequest, "the line is not one JSON-RPC 2.0 message")
		return nil
	}
	// A subscription is answered only when it ends.
	if req, ok := m.(*jsonrpc.Request); ok && req.IsCall() && req.Method != "subscriptions/listen" {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.pending[req.ID] = true
	}
	return m
}

func (s *stream) refuse(code int, message string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// If the client has gone, the next read or reply finds that out.
	_, _ = fmt.Fprintf(s.out, `{"jsonrpc":"2.0","id":null,"error":{"code":%d,"message":%q}}`+"\n", code, message)
}
