# protobuf-c's code for pprof's messages.

PPROF_GENERATED := $(BUILD)/generated/pprof.pb-c
GENERATED += $(PPROF_GENERATED).h
LIBRARY_OBJECTS += $(BUILD)/objects/pprof.pb-c.o

$(PPROF_GENERATED).h: analyzer/pprof/pprof.proto
	@mkdir -p $(@D)
	protoc --proto_path=$(<D) --c_out=$(@D) $<

$(BUILD)/objects/pprof.pb-c.o: $(PPROF_GENERATED).h
	@mkdir -p $(@D)
	$(COMPILE) -w -c -o $@ $(PPROF_GENERATED).c
