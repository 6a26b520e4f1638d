package store

import "context"

// Sighting is when a bot last asked for or worked on a stage.
type Sighting struct {
	Process, Stage, Name string
	SeenAt               Millis `db:"seen_at"`
}

// SaveSightings records bots.
func (tx *Tx) SaveSightings(ctx context.Context, sightings []Sighting) error {
	var args []any
	for _, s := range sightings {
		args = append(args, s.Process, s.Stage, s.Name, s.SeenAt)
	}
	_, err := tx.insert(ctx, "bots", "process, stage, name, seen_at", replacing("process, stage, name", "seen_at"), args)
	return err
}

// Sightings lists the bots of one process.
func (r Reader) Sightings(ctx context.Context, process string) ([]Sighting, error) {
	return list[Sighting](ctx, r, `SELECT * FROM bots WHERE process = ?`, process)
}
