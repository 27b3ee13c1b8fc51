package main

import (
	"bufio"
	"context"
	"os"
	"strconv"

	"github.com/goccy/go-json"
	"github.com/redis/go-redis/v9"
)

const pipelinedCommands = 1000

func named(names []string, row []any) map[string]any {
	if row == nil {
		return nil
	}
	members := make(map[string]any, len(row))
	for i, value := range row {
		if text, isBytes := value.([]byte); isBytes {
			value = string(text)
		}
		members[names[i]] = value
	}
	return members
}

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
}

func newJSONWriter(work *task, path string) *jsonWriter {
	file, err := os.Create(path)
	check(err)
	buffer := bufio.NewWriterSize(file, bufferBytes)
	return &jsonWriter{work, file, buffer, json.NewEncoder(buffer)}
}

func (w *jsonWriter) take(operation, table string, before, after []any) {
	names := w.work.Columns[table]
	change := line{operation, w.work.Database, table, named(names, before), named(names, after)}
	check(w.encoder.EncodeWithOption(&change, quickest...))
}

func (w *jsonWriter) flush() { check(w.buffer.Flush()) }

func (w *jsonWriter) close() {
	w.flush()
	check(w.file.Close())
}

// A redisWriter fills one pipeline while Redis works on the one before.
type redisWriter struct {
	work     *task
	client   *redis.Client
	pipeline redis.Pipeliner
	full     chan redis.Pipeliner
	drained  chan struct{}
}

func newRedisWriter(work *task, port string) *redisWriter {
	client := redis.NewClient(&redis.Options{Addr: "127.0.0.1:" + port, Protocol: 2, WriteBufferSize: bufferBytes})
	w := &redisWriter{work, client, client.Pipeline(), make(chan redis.Pipeliner, 2), make(chan struct{})}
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
		value, err := json.MarshalWithOption(named(w.work.Columns[table], after), quickest...)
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
