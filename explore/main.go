// Command explore drives items through random processes, and checks the promises after every step.
// It prints a short script for each process in which one is broken. Put that in testdata, and it is a test.
package main

import (
	"flag"
	"fmt"
	"log"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"
)

// enoughFindings ends a run early, since a fault that is common would print thousands of scripts.
const enoughFindings = 30

func main() {
	steps := flag.Int64("steps", 100_000_000, "how many commands to give to the rules")
	firstSeed := flag.Uint64("seed", 1, "the first seed; each makes one process and its items")
	cores := flag.Int("cores", runtime.NumCPU(), "how many seeds to explore at once")
	flag.Parse()
	debug.SetGCPercent(1600) // the heap is tiny, and nearly all of it is garbage

	var (
		seeds   atomic.Uint64
		taken   atomic.Int64
		found   atomic.Int64
		workers sync.WaitGroup
	)
	began := time.Now()
	for range *cores {
		workers.Go(func() {
			for taken.Load() < *steps && found.Load() < enoughFindings {
				n, findings, err := explore(*firstSeed + seeds.Add(1) - 1)
				if err != nil {
					log.Fatal(err)
				}
				taken.Add(int64(n))
				if len(findings) > 0 {
					found.Add(1)
					fmt.Println(findings[0])
				}
			}
		})
	}
	workers.Wait()
	summary := fmt.Sprintf(
		"%d steps in %d processes, in %s",
		taken.Load(),
		seeds.Load(),
		time.Since(began).Round(time.Second),
	)
	if found.Load() > 0 {
		log.Fatalf("%s: promises were broken", summary)
	}
	fmt.Println(summary + ": no violation")
}
