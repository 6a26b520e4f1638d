package store

import (
	"context"
	"fmt"
	"time"
)

// A process is removed by one commit, which deletes its versions. Its records can be many, so they follow
// a page at a time. Until they have, a setting marks the name, and no new process may take it.

func settingRemoving(process string) string { return "removing " + process }

// SettingFileRead names what an engine remembers of the file that it has last read for a process.
func SettingFileRead(process, engineID string) string {
	return "file of " + process + " at " + engineID
}

// recordTable is a table with records of a process. Its key finds a row among those of one process.
type recordTable struct{ name, key string }

// recordTables go with their process.
var recordTables = []recordTable{
	{"claims", "id"}, {"taken_keys", "likeness"}, {"known_rows", "digest"}, {"known_files", "digest"},
	{"batches", "id"}, {"arrivals", "id"}, {"selections", "id"}, {"bots", "name"}, {"pace", "minute"},
	{"error_counters", "message"}, {"counters", "stage"}, {"gates", "stage"}, {"fields", "name"},
	{"drains", "name"}, {"launchers", "name"}, {"assets", "id"},
	{"figure_changes", "id"}, {"rollups", "id"},
	{"conditions", "id"}, {"mailings", "name"}, {"refusals", "receiver"},
}

// onlyRecords narrows the tables of which some rows outlast their process.
var onlyRecords = map[string]string{
	// A batch of children stays until its drafts have followed it, since those may be in another process.
	"batches": "AND parent_id = ''",
}

// LockProcesses waits for every transaction that has read a process, and holds up those that would.
// So none can still add an item to a process that this one removes.
func (tx *Tx) LockProcesses(ctx context.Context) error {
	for _, statement := range tx.store.dialect.alone {
		if err := tx.exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// RemoveProcess deletes the versions of a process that has no items. [Store.ClearRemoved] does the rest.
func (tx *Tx) RemoveProcess(ctx context.Context, name string) error {
	tx.Announce(StageTopic(name, ""))
	tx.newVersions = append(tx.newVersions, ProcessVersion{Name: name})
	if err := tx.exec(ctx, `DELETE FROM processes WHERE name = ?`, name); err != nil {
		return err
	}
	if err := tx.SaveSetting(ctx, settingRemoving(name), "yes"); err != nil {
		return err
	}
	return tx.Post(ctx, Message{Lane: LaneRemoval, Ref: name, DueAt: At(time.Now())})
}

// DeleteReceiptsOf forgets the answers that show these items, so that their requests count as new again.
func (tx *Tx) DeleteReceiptsOf(ctx context.Context, itemIDs []string) error {
	in, args := among(itemIDs)
	return tx.exec(ctx, `DELETE FROM receipts WHERE item_id <> '' AND item_id `+in, args...)
}

// IsBeingRemoved reports whether a removed process of this name still has records.
func (r Reader) IsBeingRemoved(ctx context.Context, name string) (bool, error) {
	mark, err := r.Setting(ctx, settingRemoving(name))
	return mark != "", err
}

// ClearRemoved deletes the records that a removed process has left. For any other name it does nothing.
func (s *Store) ClearRemoved(ctx context.Context, name string) error {
	for {
		left, err := s.IsBeingRemoved(ctx, name)
		if err != nil || !left {
			return err
		}
		if err := s.WriteBulk(ctx, func(tx *Tx) error { return tx.clearPage(ctx, name) }); err != nil {
			return fmt.Errorf("delete the records of %s: %w", name, err)
		}
	}
}

func (tx *Tx) clearPage(ctx context.Context, name string) error {
	// Without this lock a slow engine could go on into the records of a new process of the name.
	marked, err := tx.count(ctx, `UPDATE settings SET value = 'yes' WHERE name = ?`, settingRemoving(name))
	if err != nil || marked == 0 {
		return err
	}
	if err := tx.lockRollups(ctx); err != nil {
		return err
	}
	deleted, err := tx.count(ctx, `DELETE FROM duplicates WHERE (batch_id, item_id) IN (
		SELECT batch_id, item_id FROM duplicates WHERE batch_id IN (SELECT id FROM batches WHERE process = ?) LIMIT ?)`,
		name, pruneBatch)
	if err != nil || deleted > 0 {
		return err
	}
	for _, table := range recordTables {
		query := fmt.Sprintf(`DELETE FROM %[1]s WHERE process = ? AND %[2]s IN (
			SELECT %[2]s FROM %[1]s WHERE process = ? %[3]s LIMIT ?)`, table.name, table.key, onlyRecords[table.name])
		if deleted, err := tx.count(ctx, query, name, name, pruneBatch); err != nil || deleted > 0 {
			return err
		}
	}
	return tx.clearLast(ctx, name)
}

func (tx *Tx) clearLast(ctx context.Context, name string) error {
	begins := func(column string) string { return tx.store.dialect.position + "(" + column + ", ?) = 1" }
	return tx.execAll(ctx,
		// An engine may still watch a source, and needs its row if the name is applied again.
		bound(`UPDATE sources SET taken = 0, refused = 0, problem = '' WHERE process = ?`, name),
		bound(`DELETE FROM schedules WHERE `+begins("id"), "stagework/"+name+"/"),
		bound(`DELETE FROM settings WHERE `+begins("name"), SettingFileRead(name, "")),
		bound(`DELETE FROM settings WHERE name IN (?, ?)`, SettingSumming(name), settingRemoving(name)),
	)
}
