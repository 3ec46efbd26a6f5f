package sqlite

// OpenWithLockWait opens a store that gives up on the lock sooner.
var OpenWithLockWait = openFile
