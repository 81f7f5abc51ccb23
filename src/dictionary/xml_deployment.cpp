#include <thread>

#include "base/error.h"
#include "dictionary/config_file.h"
#include "dictionary/deployment.h"
#include "dictionary/render.h"

namespace dimsmith {
namespace {

/// A server looks for new config files every 5 s.
constexpr double kLongestPollWait = 12;

class XmlDeployment : public Deployment {
 public:
  XmlDeployment(DictionaryServer server, const std::string& name, const fs::path& config_dir)
      : server_(std::move(server)),
        name_(name),
        file_(ConfigFile::of(name, config_dir)),
        found_(server_.look_up(name)) {
    // The server may know the folder by another path, so only the file's name is compared.
    const fs::path origin = found_.xml ? fs::path(found_.xml->origin).filename() : fs::path();
    if (!origin.empty() && origin != file_.path().filename()) rival_.emplace(config_dir / origin);
  }

  const Capabilities& capabilities() const override { return server_.capabilities(); }
  const std::optional<LiveDictionary>& live() const override {
    return found_.xml ? found_.xml : found_.ddl;
  }

  std::string foreign_config() const override {
    file_.require_only(name_);
    if (rival_ && rival_->existed()) return rival_->path();
    if (file_.is_foreign() && !rival_) return file_.path();
    if (rival_ || is_loaded_from_elsewhere()) {
      fail(
          "connection '{}': {} defines '{}', and is not in config-dir; remove the dictionary there",
          server_.name(), found_.xml->origin, name_);
    }
    return found_.ddl && !found_.xml ? "a CREATE DICTIONARY" : "";
  }

  bool holds(const Draft& draft) const override {
    return !rival_ && file_.held(render_xml(draft.definition)) && found_.xml &&
           found_.xml->shortfall(draft).empty();
  }

  void apply(const Draft& draft) override {
    if (file_.is_foreign()) file_.back_up();
    if (rival_) rival_->back_up();
    // An old server refuses the name in a second file until it has seen it leave the first.
    const bool leave_first = rival_ && !capabilities().polls_configs;
    if (leave_first) {
      leave_rival();
      server_.try_to_reload(name_);
    }
    if (const std::string xml = render_xml(draft.definition); !file_.held(xml)) {
      file_.write(xml);
      wrote_file_ = true;
    }
    if (rival_ && !leave_first) leave_rival();

    if (!found_.xml && capabilities().polls_configs) wait_until_listed();
    try {
      server_.reload(name_);
    } catch (const Error& error) {
      if (contains(error.what(), "during the reload process")) fail_unseen();
      throw;
    }
    server_.probe(name_, draft);
    server_.verify(server_.look_up(name_).xml, draft);
  }

  void roll_back() override {
    if (wrote_file_ && (rival_ || !file_.existed())) make_server_forget();
    if (left_rival_) rival_->restore();
    if (wrote_file_) file_.restore();
    if (found_.xml) server_.try_to_reload(name_);
  }

  void remove(const Strings& ids) override {
    if (!file_.is_one_of(name_, ids)) return;
    make_server_forget();
    file_.remove();
  }

 private:
  /// An old server forgets a dictionary only when its file is there and no longer defines it.
  void make_server_forget() const {
    if (capabilities().polls_configs) return;
    file_.write(fmt::format("<!-- {} --><clickhouse/>\n", kGeneratedMark));
    server_.try_to_reload(name_);
  }

  bool is_loaded_from_elsewhere() const {
    return !file_.existed() && found_.xml && !found_.xml->source.empty() && !found_.xml->has("");
  }

  void leave_rival() {
    rival_->rewrite(rival_->without(name_));
    left_rival_ = true;
  }

  void wait_until_listed() const {
    for (const Stopwatch waited; !server_.look_up(name_).xml;) {
      if (waited.seconds() > kLongestPollWait) fail_unseen();
      std::this_thread::sleep_for(std::chrono::milliseconds(200));
    }
  }

  [[noreturn]] void fail_unseen() const {
    fail(
        "connection '{}': ClickHouse does not see {}; its dictionaries_config must match that "
        "file, and its user must be in the folder's group",
        server_.name(), file_.path().string());
  }

  DictionaryServer server_;
  std::string name_;
  ConfigFile file_;
  LiveDictionaries found_;
  std::optional<ConfigFile> rival_;  ///< Another file that the server has the name from.
  bool wrote_file_ = false;
  bool left_rival_ = false;
};

}  // namespace

DeploymentPtr deploy_as_xml(DictionaryServer server, const std::string& dictionary,
                            const fs::path& config_dir) {
  return std::make_unique<XmlDeployment>(std::move(server), dictionary, config_dir);
}

}  // namespace dimsmith
