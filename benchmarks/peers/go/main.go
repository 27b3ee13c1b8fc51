// The benchmark's jobs done with go-mysql. benchmarks/contest.py describes the protocol.
package main

import (
	"bufio"
	"fmt"
	"log"
	"os"
	"runtime/debug"

	"github.com/goccy/go-json"
)

type task struct {
	Job      string
	Changes  int
	Columns  map[string][]string
	Files    []string
	Port     uint16
	User     string
	Password string
	Database string
	First    string
}

// A consumer takes each change. An image that the change lacks is nil.
type consumer interface {
	take(operation, table string, before, after []any)
	// Called when no further change is ready.
	flush()
}

// A tally counts the changes on their way to a consumer, which may be nil.
type tally struct {
	to      consumer
	changes int
	ids     int64
}

func (t *tally) takeRows(operation, table string, rows [][]any) {
	for i := 0; i < len(rows); i++ {
		var before, after []any
		switch operation {
		case "insert":
			after = rows[i]
		case "update":
			before, after = rows[i], rows[i+1]
			i++
		default:
			before = rows[i]
		}
		t.changes++
		t.ids += idOf(rows[i])
		if t.to != nil {
			t.to.take(operation, table, before, after)
		}
	}
}

func idOf(row []any) int64 {
	switch id := row[0].(type) {
	case int32:
		return int64(id)
	case uint64:
		return int64(id)
	default:
		return id.(int64)
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func (work *task) run(target string) tally {
	var counted tally
	switch work.Job {
	case "decode":
	case "redis":
		writer := newRedisWriter(work, target)
		defer writer.close()
		counted.to = writer
	default:
		writer := newJSONWriter(work, target)
		defer writer.close()
		counted.to = writer
	}
	switch work.Job {
	case "decode", "json":
		readFiles(work, &counted)
	case "live":
		followWithCanal(work, &counted)
	default:
		followWithSyncer(work, &counted)
	}
	return counted
}

func main() {
	debug.SetGCPercent(400)
	text, err := os.ReadFile(os.Args[1])
	check(err)
	var work task
	check(json.Unmarshal(text, &work))
	for targets := bufio.NewScanner(os.Stdin); targets.Scan(); {
		fmt.Println("begun")
		counted := work.run(targets.Text())
		fmt.Println(counted.changes, counted.ids)
		fmt.Println("idle")
	}
}
