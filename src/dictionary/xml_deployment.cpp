#include <thread>

#include "base/error.h"
#include "dictionary/config_file.h"
#include "dictionary/deployment.h"
#include "dictionary/render.h"

namespace dimsmith {
namespace {

/// A server looks for new config files every 5 s.
constexpr double kLongestPollWait = 12;

/// A dictionary stays in the file that the server has it from. An old server takes a name in a
/// second file only once it has dropped it from the first, and until then queries would fail.
ConfigFile home_of(const std::string& name, const LiveDictionaries& found,
                   const fs::path& config_dir) {
  // The server may know the folder by another path, so only the file's name counts.
  const fs::path origin = found.xml ? fs::path(found.xml->origin).filename() : fs::path();
  return origin.empty() ? ConfigFile::of(name, config_dir) : ConfigFile(config_dir / origin);
}

class XmlDeployment : public Deployment {
 public:
  XmlDeployment(DictionaryServer server, const std::string& name, const fs::path& config_dir)
      : server_(std::move(server)),
        name_(name),
        found_(server_.look_up(name)),
        file_(home_of(name, found_, config_dir)),
        usual_file_(ConfigFile::of(name, config_dir)) {}

  const Capabilities& capabilities() const override { return server_.capabilities(); }
  const std::optional<LiveDictionary>& live() const override {
    return found_.xml ? found_.xml : found_.ddl;
  }

  std::string foreign_config() const override {
    const bool is_defined = file_.entry_of(name_).has_value();
    if (!is_defined && is_moved_in() && file_.existed()) {
      fail(
          "connection '{}': ClickHouse has '{}' from {}, but {} has no <dictionary> with that "
          "<name> written out",
          server_.name(), name_, found_.xml->origin, file_.path().string());
    }
    if (!is_defined && (is_moved_in() || is_loaded_from_elsewhere())) {
      fail(
          "connection '{}': {} defines '{}', and is not in config-dir; remove the dictionary there",
          server_.name(), found_.xml->origin, name_);
    }
    if (!is_shared()) file_.require_only(name_);
    if (is_foreign()) return file_.path();
    return found_.ddl && !found_.xml ? "a CREATE DICTIONARY" : "";
  }

  bool holds(const Draft& draft) const override {
    return has_config(draft) && found_.xml && found_.xml->shortfall(draft).empty();
  }

  void apply(const Draft& draft) override {
    if (is_foreign()) file_.back_up();
    // The server would refuse to reload a name that two files define.
    if (is_moved_in() && !usual_file_.is_foreign()) usual_file_.remove();
    if (!has_config(draft)) {
      is_shared() ? file_.write_entry(name_, render_entry(draft.definition))
                  : file_.write(render_xml(draft.definition));
      wrote_file_ = true;
    }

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
    if (wrote_file_ && !file_.existed()) make_server_forget();
    if (wrote_file_) is_shared() ? file_.restore_entry(name_) : file_.restore();
    if (found_.xml) server_.try_to_reload(name_);
  }

  void remove(const Strings& ids) override {
    if (!file_.is_one_of(name_, ids)) return;
    if (is_shared()) {
      file_.write_entry(name_, "");
      return server_.try_to_reload(name_);
    }
    make_server_forget();
    file_.remove();
  }

 private:
  bool is_moved_in() const { return file_.path() != usual_file_.path(); }
  bool is_shared() const { return file_.is_shared(name_); }
  bool is_foreign() const {
    return file_.is_foreign() && !(is_shared() && contains(*file_.entry_of(name_), kGeneratedMark));
  }

  bool has_config(const Draft& draft) const {
    return is_shared() ? file_.entry_of(name_) == render_entry(draft.definition)
                       : file_.held(render_xml(draft.definition));
  }

  /// An old server forgets a dictionary only when its file is there and no longer defines it.
  void make_server_forget() const {
    if (capabilities().polls_configs) return;
    file_.write(fmt::format("<!-- {} --><clickhouse/>\n", kGeneratedMark));
    server_.try_to_reload(name_);
  }

  bool is_loaded_from_elsewhere() const {
    return !file_.existed() && found_.xml && !found_.xml->source.empty() && !found_.xml->has("");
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
  LiveDictionaries found_;
  ConfigFile file_;
  ConfigFile usual_file_;
  bool wrote_file_ = false;
};

}  // namespace

DeploymentPtr deploy_as_xml(DictionaryServer server, const std::string& dictionary,
                            const fs::path& config_dir) {
  return std::make_unique<XmlDeployment>(std::move(server), dictionary, config_dir);
}

}  // namespace dimsmith
