package store

import "context"

// ProcessVersion is one version of a process file.
type ProcessVersion struct {
	Name      string
	Version   int
	Source    string
	CreatedAt Millis `db:"created_at"`
	CreatedBy string `db:"created_by"`
}

// ProcessNames lists the processes by name.
func (r Reader) ProcessNames(ctx context.Context) ([]string, error) {
	return list[string](ctx, r, `SELECT DISTINCT name FROM processes ORDER BY name`)
}

// LatestVersion returns 0 for an unknown process.
func (r Reader) LatestVersion(ctx context.Context, name string) (int, error) {
	// Every claim asks, and where no other engine writes, this one has seen each version come.
	remembered := !r.store.Shared() && r.failure == nil
	if version, known := r.store.latestVersions.Load(name); remembered && known {
		return version.(int), nil
	}
	version := 0
	err := r.get(ctx, &version, `SELECT version FROM processes WHERE name = ? ORDER BY version DESC LIMIT 1`, clean(name))
	if remembered && version > 0 {
		r.store.latestVersions.LoadOrStore(name, version)
	}
	return version, err
}

// ProcessVersion returns nil if there is no such version.
func (r Reader) ProcessVersion(ctx context.Context, name string, version int) (*ProcessVersion, error) {
	return first[ProcessVersion](ctx, r, `SELECT * FROM processes WHERE name = ? AND version = ?`, clean(name), version)
}

// AddProcessVersion writes a new version. If another engine is writing the same one, the transaction runs again.
func (tx *Tx) AddProcessVersion(ctx context.Context, v ProcessVersion) error {
	tx.Announce(StageTopic(v.Name, ""))
	tx.newVersions = append(tx.newVersions, v)
	return tx.exec(ctx, `INSERT INTO processes (name, version, source, created_at, created_by) VALUES (?, ?, ?, ?, ?)`,
		v.Name, v.Version, clean(v.Source), v.CreatedAt, v.CreatedBy)
}

// ScheduleRun is the last run of a schedule.
type ScheduleRun struct {
	ID      string
	RanFor  Millis `db:"ran_for"`
	Problem string
}

// ScheduleRun returns nil if the schedule has never run.
func (r Reader) ScheduleRun(ctx context.Context, id string) (*ScheduleRun, error) {
	return first[ScheduleRun](ctx, r, `SELECT * FROM schedules WHERE id = ?`, id)
}

// SaveScheduleRun records a run, unless a later one is recorded.
func (tx *Tx) SaveScheduleRun(ctx context.Context, run ScheduleRun) error {
	return tx.exec(ctx, `INSERT INTO schedules (id, ran_for, problem) VALUES (?, ?, ?) `+replacing("id", "ran_for, problem")+
		` WHERE schedules.ran_for <= excluded.ran_for`, run.ID, run.RanFor, clean(run.Problem))
}

// The settings that more than one package knows.
const (
	// SettingDataKey is the key that encrypts data, itself encrypted by the operator's key.
	SettingDataKey = "data key"
	// SettingEncrypted is set once any process has had `encrypt: true`.
	SettingEncrypted = "encrypted"
)

// Setting returns "" for one that is not set.
func (r Reader) Setting(ctx context.Context, name string) (value string, err error) {
	err = r.get(ctx, &value, `SELECT value FROM settings WHERE name = ?`, name)
	return value, err
}

// AddSetting sets one that is not set yet.
func (tx *Tx) AddSetting(ctx context.Context, name, value string) error {
	return tx.exec(ctx, `INSERT INTO settings (name, value) VALUES (?, ?) ON CONFLICT DO NOTHING`, name, value)
}

// SaveSetting replaces a setting.
func (tx *Tx) SaveSetting(ctx context.Context, name, value string) error {
	return tx.exec(ctx, `INSERT INTO settings (name, value) VALUES (?, ?) `+replacing("name", "value"), name, value)
}
