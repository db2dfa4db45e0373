package tools_test

import "testing"

func TestACallGivesItsZoneAndAsksForHistory(t *testing.T) {
	_, m := start(t)
	m.ok("remember", `{"text":"desk one","key":"desk","at":"2025-12-23","time_zone":"Asia/Tokyo"}`)
	m.ok("remember", `{"text":"desk two","key":"desk","at":"2025-12-24","time_zone":"Asia/Tokyo"}`)
	m.ok("recall", `{"query":"desk"}`, "[2025-12-23, agent] desk: desk two", "!desk one")
	m.ok("recall", `{"query":"desk","history":true,"time_zone":"Asia/Tokyo"}`, "[2025-12-23, agent, superseded, ended 2025-12-24] desk: desk one", "[2025-12-24, agent]")
	m.ok("changes", `{"from":"2025-12-24","time_zone":"Asia/Tokyo"}`, "On 2025-12-24")
	m.fails("list", `{"time_zone":"Tokyo"}`, "IANA")
}
