-- A worker gives up its lease, so that what it still holds is sent again at once.
require_epoch()
expel(arg())
