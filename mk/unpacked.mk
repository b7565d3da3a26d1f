# Where another package conflicts with libunwind-dev, scripts/packages.sh unpacks it here. A build
# for another processor has its own.

ifneq ($(if $(findstring --sysroot,$(CC)),,$(wildcard build/unpacked/include)),)
LANGUAGE += -isystem build/unpacked/include
LIBRARIES := -Lbuild/unpacked/lib $(LIBRARIES)
endif
