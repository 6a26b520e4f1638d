package main

import (
	"log"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/stagework/stagework/schemas"
	"github.com/stagework/stagework/worker"
)

func measureSoak() {
	s, memory := newSite("sqlite"), samples{}
	defer s.remove()
	s.importFile(table(0, 50_000))
	defer s.startBots(worker.Options{Slots: bots}, func(string) {})()
	// The heap swings between two collections, so each figure is the median over the last 1,000 items.
	for done := 0; done < 50_000; done = s.count(schemas.Done) {
		if thousands := strconv.Itoa(done / 1000); memory[thousands] == nil {
			log.Printf("%d items done, %.0f MB", done, megabytes(&s.Program))
		}
		memory.add(strconv.Itoa(done/1000), megabytes(&s.Program))
		time.Sleep(time.Second)
	}
	atMost("memory after 50,000 items / after 5,000", memory.of("49"), memory.of("4"), 1.25, "MB")
	note("disk an item, in the engine's database", kilobytes(s.Data, "stagework.db"), 50_000, "KB")
	note("disk an item, in Temporal's", kilobytes(s.Data, "temporal*.db"), 50_000, "KB")
}

// kilobytes adds up the files of a folder that match a pattern.
func kilobytes(folder, pattern string) (total float64) {
	for _, path := range must(filepath.Glob(filepath.Join(folder, pattern))) {
		total += float64(must(os.Stat(path)).Size()) / 1024
	}
	return total
}
