package main

import (
	"bufio"
	"context"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/go-mysql-org/go-mysql/canal"
	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"
)

const bufferBytes = 256 << 10

var silence = slog.New(slog.DiscardHandler)

func (t *tally) takeEvent(event *replication.BinlogEvent) error {
	if rows, isRows := event.Event.(*replication.RowsEvent); isRows {
		t.takeRows(rows.Type().String(), string(rows.Table.Table), rows.Rows)
	}
	return nil
}

// ParseFile would read without a buffer.
func readFiles(work *task, counted *tally) {
	parser := replication.NewBinlogParser()
	parser.SetRenderJSONAsMySQLText(true)
	parser.SetTimestampStringLocation(time.UTC)
	for _, path := range work.Files {
		file, err := os.Open(path)
		check(err)
		reader := bufio.NewReaderSize(file, bufferBytes)
		_, err = reader.Discard(len(replication.BinLogFileHeader))
		check(err)
		check(parser.ParseReader(reader, counted.takeEvent))
		check(file.Close())
	}
}

type canalHandler struct {
	canal.DummyEventHandler
	counted *tally
	wanted  int
	done    chan struct{}
}

func (h *canalHandler) OnRow(event *canal.RowsEvent) error {
	h.counted.takeRows(event.Action, event.Table.Name, event.Rows)
	if h.counted.changes == h.wanted {
		close(h.done)
	}
	return nil
}

func followWithCanal(work *task, counted *tally) {
	config := canal.NewDefaultConfig()
	config.Addr = fmt.Sprintf("127.0.0.1:%d", work.Port)
	config.User, config.Password = work.User, work.Password
	config.IncludeTableRegex = []string{"^" + work.Database + `\.`}
	config.Dump.ExecutionPath = ""
	config.TimestampStringLocation = time.UTC
	config.Logger = silence
	follower, err := canal.NewCanal(config)
	check(err)
	handler := &canalHandler{counted: counted, wanted: work.Changes, done: make(chan struct{})}
	follower.SetEventHandler(handler)
	ended := make(chan error, 1)
	go func() { ended <- follower.RunFrom(mysql.Position{Name: work.First, Pos: 4}) }()
	select {
	case <-handler.done:
		go follower.Close()
	case err := <-ended:
		check(err)
	}
}

type eagerHandler struct {
	counted *tally
	wanted  int
	done    chan struct{}
}

func (h *eagerHandler) HandleEvent(event *replication.BinlogEvent) error {
	if h.counted.changes == h.wanted {
		return nil
	}
	check(h.counted.takeEvent(event))
	h.counted.to.flush()
	if h.counted.changes == h.wanted {
		close(h.done)
	}
	return nil
}

func followWithSyncer(work *task, counted *tally) {
	config := replication.BinlogSyncerConfig{
		ServerID: 5_000_000, Host: "127.0.0.1", Port: work.Port, User: work.User, Password: work.Password,
		RenderJSONAsMySQLText: true, TimestampStringLocation: time.UTC, DiscardGTIDSet: true, Logger: silence,
	}
	// For latency no channel stands in the way. For throughput, reading and writing overlap.
	eager := &eagerHandler{counted: counted, wanted: work.Changes, done: make(chan struct{})}
	if work.Job == "latency" {
		config.SynchronousEventHandler = eager
	} else {
		config.ReadAheadBufferSize = 16 * bufferBytes
	}
	syncer := replication.NewBinlogSyncer(config)
	defer func() { go syncer.Close() }()
	events, err := syncer.StartSync(mysql.Position{Name: work.First, Pos: 4})
	check(err)
	if work.Job == "latency" {
		<-eager.done
		return
	}
	for counted.changes < work.Changes {
		event, err := events.GetEvent(context.Background())
		check(err)
		check(counted.takeEvent(event))
	}
}
