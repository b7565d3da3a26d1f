# Naming addresses.

LIBRARIES += -ldeflate
