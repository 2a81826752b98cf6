# `make` builds build/rekindle. docs/development.md lists the other targets and the variables.
PREFIX ?= /usr/local
DIST ?= build/dist
comma := ,
BUILD ?= build$(if $(SANITIZE),/$(subst $(comma),-,$(SANITIZE)))
CFLAGS ?= $(if $(SANITIZE),-O1 -g1,-O2 -flto=auto -g)
PYTHON_TOOLS := build/python-tools

ifneq ($(shell echo '__GNUC__ __clang_major__' | $(CC) -E -P - | awk '$$1 >= 16 || $$2 + 0 >= 22 { print "new" }'),new)
$(error rekindle needs GCC 16 or Clang 22, and $(CC) is neither; set CC, as docs/installing.md shows)
endif

PACKAGES := gmp libpcre2-8 libzstd libarchive libdeflate zlib liblz4 snappy lzo2 libbrotlidec libbrotlienc libisal libxxhash jansson libcurl nettle libprotobuf-c libutf8proc
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla -Wundef -Wwrite-strings
ALL_CPPFLAGS := -D_GNU_SOURCE -I. -I$(BUILD)/generated --embed-dir=$(BUILD)/generated \
  $(shell pkg-config --cflags $(PACKAGES) 2>/dev/null) $(CPPFLAGS)
# In instrumented code, and across files when it links, gcc sees overruns that are not there. Compiling the ordinary
# build keeps these warnings.
FALSE_ALARMS := -Wno-array-bounds -Wno-stringop-overread -Wno-stringop-overflow -Wno-unknown-warning-option
ALL_CFLAGS := -std=gnu23 -pthread $(WARNINGS) $(if $(WERROR),-Werror) $(CFLAGS) \
  $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all -fno-omit-frame-pointer $(FALSE_ALARMS))
LDLIBS += $(FALSE_ALARMS) -Wl,--as-needed $(shell pkg-config --libs $(PACKAGES) 2>/dev/null) -lbz2 -lcsv -lunistring -lm

find = $(sort $(shell find $(1) -name '$(2)'))
PROTOS := $(call find,formats wal,*.proto)
GENERATED := $(PROTOS:%.proto=$(BUILD)/generated/%.pb-c.c)
LIBRARY_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(call find,formats wal rebuild,*.c)) $(GENERATED:.c=.o)
COMMAND_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(call find,cmd,*.c))
GENERATOR_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(call find,tests/bench/generate tests/forge,*.c))
TEST_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(call find,tests/unit tests/forge tests/fuzz/targets,*.c))

.PHONY: all setup demo test lint install deb tarball test-packages clean
.SECONDARY: $(GENERATED)
.DELETE_ON_ERROR:
all: $(BUILD)/rekindle $(BUILD)/rekindle-recover

$(BUILD)/rekindle: $(BUILD)/cmd/main.o $(BUILD)/libcommands.a $(BUILD)/librekindle.a
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

$(BUILD)/librekindle.a: $(LIBRARY_OBJECTS)
$(BUILD)/libcommands.a: $(filter-out %/main.o,$(COMMAND_OBJECTS))
$(BUILD)/%.a:
	rm -f $@ && $(AR) qcs $@ $^

# Optimised across files, Criterion's parameterised tests vanish without a word.
$(TEST_OBJECTS): ALL_CFLAGS += -fno-lto
$(BUILD)/unit-tests: $(TEST_OBJECTS) $(BUILD)/libcommands.a $(BUILD)/librekindle.a
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS) -lcriterion

$(BUILD)/generated/%.pb-c.c: %.proto
	@mkdir -p $(BUILD)/generated
	protoc-c --c_out=$(BUILD)/generated $<

$(BUILD)/generated/%.o: $(BUILD)/generated/%.c | $(GENERATED)
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -w -c -o $@ $<

# The two shipped scripts are each bundled into one file. load.sh goes into the binary.
$(BUILD)/rebuild/playbook/playbook.o: $(BUILD)/generated/bundled/load.sh
$(BUILD)/generated/bundled/load.sh: rebuild/playbook/load.sh
$(BUILD)/rekindle-recover: contrib/rekindle-recover
$(BUILD)/generated/bundled/load.sh $(BUILD)/rekindle-recover: $(addprefix rebuild/playbook/,*.sh cluster.rb bundle)
	@mkdir -p $(@D)
	rebuild/playbook/bundle $(filter %/$(@F),$^) >$@ && chmod +x $@

$(BUILD)/%.o: %.c | $(GENERATED)
	@mkdir -p $(@D)
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

# TESTS='hfile/*' runs some of them.
test: all $(BUILD)/unit-tests
	REKINDLE=$(abspath $(BUILD)/rekindle) $(BUILD)/unit-tests $(if $(TESTS),--filter '$(TESTS)')

# PARTS='peers shapes' runs some of them; see docs/speed.md.
.PHONY: bench
$(BUILD)/bench-guideposts: $(BUILD)/tests/bench/guideposts.o $(BUILD)/librekindle.a
$(BUILD)/generate: $(GENERATOR_OBJECTS) $(BUILD)/librekindle.a
$(BUILD)/bench-guideposts $(BUILD)/generate:
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)
bench: $(BUILD)/rekindle $(BUILD)/generate $(BUILD)/bench-guideposts
	tests/bench/run $(BUILD) $(PARTS)

# These need Java and Maven; see tests/lab/README.md.
.PHONY: interop interop-core
interop interop-core: all
	REKINDLE=$(BUILD)/rekindle tests/interop/run $(if $(filter %-core,$@),--core)

# docs/testing.md describes these.
.PHONY: fuzz fuzzer
fuzz: fuzzer $(BUILD)/rekindle
	tests/fuzz/run build/fuzz/libfuzzer $(BUILD)/rekindle
fuzzer:
	$(MAKE) CC=clang-22 BUILD=build/fuzz SANITIZE=address,undefined,fuzzer-no-link CFLAGS='-O1 -gline-tables-only' \
	  CPPFLAGS=-DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION build/fuzz/libfuzzer
$(BUILD)/libfuzzer: $(BUILD)/tests/fuzz/libfuzzer.o $(filter $(BUILD)/tests/fuzz/%,$(TEST_OBJECTS)) $(BUILD)/librekindle.a
	$(CC) $(ALL_CFLAGS) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^ $(LDLIBS)

.PHONY: coverage
coverage: $(PYTHON_TOOLS)
	mkdir -p build/coverage && find build/coverage -name '*.gcda' -delete
	$(MAKE) test BUILD=build/coverage CFLAGS='-O0 --coverage'
	$(PYTHON_TOOLS)/bin/gcovr build/coverage --filter '(formats|wal|rebuild)/' --sort uncovered-number --print-summary --fail-under-line 90

.PHONY: torture torture-short torture-tools
TORTURE := $(BUILD)/tests/torture
torture-tools: all $(TORTURE)/forge $(TORTURE)/calls.so $(TORTURE)/allocations.so
torture-short: torture-tools
	BUILD=$(BUILD) DEPTH=short tests/torture/run
torture: torture-tools
	BUILD=$(BUILD) tests/torture/run
	THOROUGH=1 SEEDS=300 $(MAKE) test TESTS='@(damage|promise)/*'
	BUILD=$(BUILD) tests/torture/sabotage
	TSAN_OPTIONS='halt_on_error=1 atexit_sleep_ms=0' $(MAKE) test SANITIZE=thread
$(TORTURE)/forge: $(TORTURE)/forge.o $(filter $(BUILD)/tests/forge/%,$(TEST_OBJECTS)) $(BUILD)/librekindle.a
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)
$(TORTURE)/%.so: tests/torture/shim.c
	@mkdir -p $(@D)
	$(CC) -D_GNU_SOURCE $(if $(filter allocations,$*),-DALLOCATIONS) $(ALL_CFLAGS) -shared -fPIC -o $@ $<

demo: $(BUILD)/rekindle
	@rm -rf build/demo && tests/demo $< tests/fixtures/cases/first.tar.zst build/demo

$(PYTHON_TOOLS): .ci/requirements.txt
	@python3 -m venv --clear $@ && $@/bin/pip -q --disable-pip-version-check install -r $< || { rm -rf $@ && false; }

lint: $(GENERATED) $(BUILD)/generated/bundled/load.sh $(PYTHON_TOOLS)
	@.ci/lint $(ALL_CPPFLAGS) -std=gnu23 $(WARNINGS)

install: $(BUILD)/rekindle
	contrib/packaging/install $< '$(PREFIX)' '$(DESTDIR)'

deb tarball: $(BUILD)/rekindle
	@contrib/packaging/$@ $< '$(DIST)'

test-packages: $(BUILD)/rekindle
	+@tests/packages

# Setting up is done by remaking an included file, after which make starts again and so finds the new libraries.
setup: ; @:
ifeq ($(filter setup,$(MAKECMDGOALS))$(MAKE_RESTARTS),setup)
include build/set-up.mk
build/set-up.mk: setup
	@.ci/setup build test $(filter lint fuzz,$(MAKECMDGOALS)) && mkdir -p $(@D) && touch $@
endif

# One goal gets every processor. Several run in order.
ifeq ($(word 2,$(filter-out setup,$(MAKECMDGOALS)))$(filter -j%,$(MAKEFLAGS))$(MAKELEVEL),0)
MAKEFLAGS += -j$(shell nproc)
endif

clean:
	rm -rf build

-include $(LIBRARY_OBJECTS:.o=.d) $(COMMAND_OBJECTS:.o=.d) $(TEST_OBJECTS:.o=.d) $(GENERATOR_OBJECTS:.o=.d)
