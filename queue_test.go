package charter

// Waiting lets a test know that a caller has joined the queue.
func (c *Charter) Waiting() int {
	c.queue.mu.Lock()
	defer c.queue.mu.Unlock()
	return len(c.queue.waiting)
}
