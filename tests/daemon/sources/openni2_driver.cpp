// A driver for the real OpenNI2 core. Each file in $TEST_CAMERAS is a plugged-in camera, named by its serial, and
// holds "streaming", "stalled" or "hung". Like some real ones, it is always mirrored, and gets a new URI at each replug.
#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>
#include <thread>
#include <vector>
#define XN_NEW(type, ...) new type(__VA_ARGS__)
#define XN_DELETE(pointer) delete (pointer)
#include <Driver/OniDriverAPI.h>
#include <sys/stat.h>

namespace fs = std::filesystem;
using namespace oni::driver;
using namespace std::chrono_literals;

static const fs::path cameras = getenv("TEST_CAMERAS");
static OniVideoMode modes[] = {{ONI_PIXEL_FORMAT_DEPTH_1_MM, 640, 480, 30}, {ONI_PIXEL_FORMAT_DEPTH_1_MM, 320, 240, 30}};
static OniSensorInfo sensors[] = {{ONI_SENSOR_COLOR, 2, modes}, {ONI_SENSOR_DEPTH, 2, modes}};

static std::string state_of(const std::string& serial) {
  std::string state;
  std::ifstream(cameras / serial) >> state;
  return state;
}

class Depth : public StreamBase {
 public:
  explicit Depth(std::string serial) : serial_(serial) {}
  OniStatus start() override {
    std::thread([this] { stream(); }).detach();
    return ONI_STATUS_OK;
  }
  void stop() override { std::this_thread::sleep_for(24h); }
  OniStatus setProperty(int id, const void* value, int) override {
    if (id == ONI_STREAM_PROPERTY_VIDEO_MODE) mode_ = *static_cast<const OniVideoMode*>(value);
    return ONI_STATUS_OK;
  }
  OniStatus getProperty(int id, void* value, int*) override {
    if (id == ONI_STREAM_PROPERTY_VIDEO_MODE) *static_cast<OniVideoMode*>(value) = mode_;
    else if (id == ONI_STREAM_PROPERTY_MIRRORING) *static_cast<OniBool*>(value) = true;
    else if (id == ONI_STREAM_PROPERTY_HORIZONTAL_FOV) *static_cast<float*>(value) = 2 * __builtin_atan(160 / 285.);
    else if (id == ONI_STREAM_PROPERTY_VERTICAL_FOV) *static_cast<float*>(value) = 2 * __builtin_atan(120 / 285.);
    else return ONI_STATUS_NOT_SUPPORTED;
    return ONI_STATUS_OK;
  }

 private:
  void stream() {
    std::vector<char> pixels(320 * 240 * 2);
    std::ifstream(cameras.parent_path() / "mirrored.raw").read(pixels.data(), pixels.size());
    // Once it has stalled or been unplugged, this stream never gives a frame again.
    for (int index = 1; state_of(serial_) == "streaming"; ++index) {
      OniFrame* frame = getServices().acquireFrame();
      memcpy(frame->data, pixels.data(), pixels.size());
      frame->videoMode = mode_, frame->width = 320, frame->height = 240, frame->stride = 640;
      frame->sensorType = ONI_SENSOR_DEPTH, frame->frameIndex = index, frame->croppingEnabled = false;
      raiseNewFrame(frame);
      getServices().releaseFrame(frame);
      std::this_thread::sleep_for(100ms);
    }
  }
  std::string serial_;
  OniVideoMode mode_ = modes[0];
};

class Camera : public DeviceBase {
 public:
  explicit Camera(std::string serial) : serial_(serial) {}
  OniStatus getSensorInfoList(OniSensorInfo** list, int* count) override {
    *list = sensors, *count = 2;
    return ONI_STATUS_OK;
  }
  StreamBase* createStream(OniSensorType type) override {
    std::ofstream(cameras.parent_path() / "streams", std::ios::app)
        << serial_ << (type == ONI_SENSOR_DEPTH ? " depth\n" : " colour\n");
    if (state_of(serial_) == "hung") std::this_thread::sleep_for(24h);
    return new Depth(serial_);
  }
  void destroyStream(StreamBase*) override {}
  OniStatus getProperty(int id, void* value, int* size) override {
    if (id != ONI_DEVICE_PROPERTY_SERIAL_NUMBER) return ONI_STATUS_NOT_SUPPORTED;
    *size = snprintf(static_cast<char*>(value), *size, "%s", serial_.c_str()) + 1;
    return ONI_STATUS_OK;
  }

 private:
  std::string serial_;
};

class Driver : public DriverBase {
 public:
  using DriverBase::DriverBase;
  OniStatus initialize(DeviceConnectedCallback connected, DeviceDisconnectedCallback disconnected,
                       DeviceStateChangedCallback changed, void* cookie) override {
    DriverBase::initialize(connected, disconnected, changed, cookie);
    scan();
    std::thread([this] {
      for (;; std::this_thread::sleep_for(50ms)) scan();
    }).detach();
    return ONI_STATUS_OK;
  }
  DeviceBase* deviceOpen(const char* uri, const char*) override { return new Camera(std::string(uri, strchr(uri, '@'))); }
  void deviceClose(DeviceBase* device) override { delete device; }
  void shutdown() override {}

 private:
  void scan() {
    std::erase_if(plugged_, [this](auto& camera) {
      if (fs::exists(cameras / camera.first)) return false;
      deviceDisconnected(&camera.second);
      return true;
    });
    for (auto& file : fs::directory_iterator(cameras)) {
      std::string serial = file.path().filename();
      struct stat facts;
      if (plugged_.contains(serial) || stat(file.path().c_str(), &facts)) continue;
      OniDeviceInfo& info = plugged_[serial] = {"", "Test", "Camera", 0x1d27, 0x601};
      snprintf(info.uri, sizeof info.uri, "%s@1/%ld", serial.c_str(), facts.st_mtim.tv_sec % 100);
      deviceConnected(&info);
    }
  }
  std::map<std::string, OniDeviceInfo> plugged_;
};

ONI_EXPORT_DRIVER(Driver)
