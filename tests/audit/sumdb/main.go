// Checks a reply of /audit/proof, read from standard input, with Go's sumdb packages.
package main

import (
	"encoding/json"
	"log"
	"os"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func open(checkpoint, key string) (int64, tlog.Hash) {
	signed := must(note.Open([]byte(checkpoint), note.VerifierList(must(note.NewVerifier(key)))))
	lines := strings.Split(signed.Text, "\n")
	return must(strconv.ParseInt(lines[1], 10, 64)), must(tlog.ParseHash(lines[2]))
}

func main() {
	var given struct {
		Key, Checkpoint, Earlier, Entry string
		Index                           int64
		Inclusion, Consistency          []tlog.Hash
	}
	must(0, json.NewDecoder(os.Stdin).Decode(&given))
	size, root := open(given.Checkpoint, given.Key)
	oldSize, oldRoot := open(given.Earlier, given.Key)
	must(0, tlog.CheckRecord(given.Inclusion, size, root, given.Index, tlog.RecordHash([]byte(given.Entry))))
	must(0, tlog.CheckTree(given.Consistency, size, root, oldSize, oldRoot))
}
