package ledger

// Waiting lets a test know that a caller has joined the queue.
func (db *DB) Waiting() int {
	db.queue.mu.Lock()
	defer db.queue.mu.Unlock()
	return len(db.queue.waiting)
}
