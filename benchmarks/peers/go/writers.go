package main

import (
	"bufio"
	"context"
	"os"
	"strconv"
	"unsafe"

	"github.com/goccy/go-json"
	"github.com/redis/go-redis/v9"
)

const pipelinedCommands = 1000

// Names the values of rows, in a map that is used again for the next row of the table.
type namer struct {
	work    *task
	table   string
	members map[string]any
}

func (n *namer) named(table string, row []any) map[string]any {
	if row == nil {
		return nil
	}
	if table != n.table {
		n.table = table
		clear(n.members)
	}
	for i, name := range n.work.Columns[table] {
		value := row[i]
		if text, isBytes := value.([]byte); isBytes {
			value = unsafe.String(unsafe.SliceData(text), len(text))
		}
		n.members[name] = value
	}
	return n.members
}

func newNamer(work *task) *namer { return &namer{work: work, members: map[string]any{}} }

type line struct {
	Operation string         `json:"op"`
	Database  string         `json:"db"`
	Table     string         `json:"table"`
	Before    map[string]any `json:"before,omitempty"`
	After     map[string]any `json:"after,omitempty"`
}

var quickest = []json.EncodeOptionFunc{json.UnorderedMap(), json.DisableHTMLEscape(), json.DisableNormalizeUTF8()}

type jsonWriter struct {
	work    *task
	file    *os.File
	buffer  *bufio.Writer
	encoder *json.Encoder
	before  *namer
	after   *namer
}

func newJSONWriter(work *task, path string) *jsonWriter {
	file, err := os.Create(path)
	check(err)
	buffer := bufio.NewWriterSize(file, bufferBytes)
	return &jsonWriter{work, file, buffer, json.NewEncoder(buffer), newNamer(work), newNamer(work)}
}

func (w *jsonWriter) take(operation, table string, before, after []any) {
	change := line{operation, w.work.Database, table, w.before.named(table, before), w.after.named(table, after)}
	check(w.encoder.EncodeWithOption(&change, quickest...))
}

func (w *jsonWriter) flush() { check(w.buffer.Flush()) }

func (w *jsonWriter) close() {
	w.flush()
	check(w.file.Close())
}

// A redisWriter fills one pipeline while Redis works on the one before.
type redisWriter struct {
	*namer
	client   *redis.Client
	pipeline redis.Pipeliner
	full     chan redis.Pipeliner
	drained  chan struct{}
}

func newRedisWriter(work *task, port string) *redisWriter {
	client := redis.NewClient(&redis.Options{Addr: "127.0.0.1:" + port, Protocol: 2, WriteBufferSize: bufferBytes})
	w := &redisWriter{newNamer(work), client, client.Pipeline(), make(chan redis.Pipeliner, 2), make(chan struct{})}
	go func() {
		for pipeline := range w.full {
			_, err := pipeline.Exec(context.Background())
			check(err)
		}
		close(w.drained)
	}()
	return w
}

func (w *redisWriter) take(_, table string, before, after []any) {
	key := func(row []any) string { return w.work.Database + ":" + table + ":" + strconv.FormatInt(idOf(row), 10) }
	if after == nil {
		w.pipeline.Unlink(context.Background(), key(before))
	} else {
		value, err := json.MarshalWithOption(w.named(table, after), quickest...)
		check(err)
		w.pipeline.Set(context.Background(), key(after), value, 0)
	}
	if w.pipeline.Len() == pipelinedCommands {
		w.flush()
	}
}

func (w *redisWriter) flush() {
	w.full <- w.pipeline
	w.pipeline = w.client.Pipeline()
}

func (w *redisWriter) close() {
	w.flush()
	close(w.full)
	<-w.drained
	check(w.client.Close())
}
