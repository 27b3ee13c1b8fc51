// Reads with Canal's Go client, and prints each row as JSON. It rolls its first batch back.
// Arguments: port, destination, user, password, and the number of rows.
package main

import (
	"encoding/json"
	"log"
	"os"
	"strconv"

	"github.com/withlin/canal-go/client"
	"github.com/withlin/canal-go/protocol/entry"
	"google.golang.org/protobuf/proto"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func printRows(entries []entry.Entry) (count int) {
	for i := range entries {
		if entries[i].GetEntryType() != entry.EntryType_ROWDATA {
			continue
		}
		var change entry.RowChange
		check(proto.Unmarshal(entries[i].GetStoreValue(), &change))
		for _, row := range change.GetRowDatas() {
			values := map[string]any{}
			for _, column := range row.GetAfterColumns() {
				values[column.GetName()] = column.GetValue()
				if column.GetIsNull() {
					values[column.GetName()] = nil
				}
			}
			check(json.NewEncoder(os.Stdout).Encode(values))
			count++
		}
	}
	return count
}

func main() {
	port, err := strconv.Atoi(os.Args[1])
	check(err)
	wanted, err := strconv.Atoi(os.Args[5])
	check(err)
	connector := client.NewSimpleCanalConnector("127.0.0.1", port, os.Args[3], os.Args[4], os.Args[2], 60000, 60000)
	check(connector.Connect())
	check(connector.Subscribe(`.*\..*`))
	milliseconds := int64(50)
	for isFirst := true; wanted > 0; {
		message, err := connector.GetWithOutAck(1, &milliseconds, nil)
		check(err)
		switch {
		case message.Id == -1:
		case isFirst:
			isFirst = false
			check(connector.RollBack(message.Id))
		default:
			wanted -= printRows(message.Entries)
			check(connector.Ack(message.Id))
		}
	}
	check(connector.UnSubscribe())
}
