PYTHON ?= python3
BIN := .venv/bin
ARCH := amd64
IMAGE ?= build/image$(if $(filter-out amd64,$(ARCH)),-$(ARCH))
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)
TEST_PACKAGES := mosquitto libopenni2-dev libusb-1.0-0 libudev1 g++ libsystemd-dev pkg-config systemd chromium

.PHONY: system-packages demo test lint test-slow test-systemd soak image test-image test-install test-nets compare-pcl models

demo: .venv/plain.installed
	$(BIN)/depthwatch demo

test: .venv/dev.installed
	$(BIN)/pytest -n 2 --dist loadfile

# mypy cannot follow an editable install, so it gets the package as a folder of links.
lint: .venv/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	mkdir -p build/typecheck/depthwatch
	for part in pipeline models daemon tools; do ln -sfn ../../../$$part build/typecheck/depthwatch/$$part; done
	MYPYPATH=build/typecheck $(BIN)/mypy -p depthwatch
	PYTHONPATH=build/typecheck $(BIN)/lint-imports

test-slow: .venv/dev.installed
	$(BIN)/pytest -m slow -s

# These two need root. The first also needs Debian's mmdebstrap and systemd-container.
test-systemd: .venv/dev.installed
	$(BIN)/pytest -m root -s tests/appliance/test_systemd.py

soak: .venv/dev.installed
	unshare --mount $(BIN)/pytest -m root -s tests/appliance/test_soak.py

# As root. docs/image.md lists the Debian packages that these need.
image:
	firmware_config/image/build.sh $(ARCH) $(IMAGE)

test-image: .venv/dev.installed
	IMAGE=$(IMAGE) $(BIN)/pytest -m root -s tests/appliance/test_image.py

test-install: .venv/dev.installed
	$(BIN)/pytest -m install

test-nets: .venv/dev.installed .venv/nets.installed
	$(BIN)/pytest -m nets

# Needs Debian's libpcl-dev and g++.
compare-pcl: .venv/dev.installed
	$(BIN)/python -m tests.pcl.compare

include models/rebuild.mk

# Debian leaves pip out of a new environment unless python3-venv is installed. Its wheel can be had without root.
$(BIN)/pip:
	$(PYTHON) -m venv --without-pip .venv
	$(BIN)/python -m ensurepip --default-pip || (cd .venv && apt-get download python3-pip-whl \
		&& dpkg -x python3-pip-whl*.deb debian && wheel=$$(echo debian/usr/share/python-wheels/pip-*.whl) \
		&& bin/python $$wheel/pip install $$wheel)

.venv/dev.installed: | system-packages

.venv/%.installed: setup.cfg | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.$(if $(filter plain,$*),,[$*])'
	touch $@

system-packages:
	dpkg -s $(TEST_PACKAGES) > /dev/null 2>&1 \
		|| ($(SUDO) apt-get update -qq && $(SUDO) apt-get install -qq --no-install-recommends $(TEST_PACKAGES))
