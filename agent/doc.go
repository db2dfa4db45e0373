// Package agent holds no code. The packages below it give an agent's loop what it
// needs, and each works through an engine.Scope, so the store may be another process's:
//
//   - conversation: a durable conversation, and the messages to send next under a token budget
//   - extract: standing facts from talk, with or without an LLM
//   - llm: a chat model as a second judge of facts, and for answers with citations
//   - tools: memory tools as JSON schemas with a dispatcher
//   - notes: a handler for Anthropic's memory tool
//   - graph: entities, relations and observations
package agent
