#include "corpus/store/database.h"

#include <SQLiteCpp/SQLiteCpp.h>
#include <SQLiteCpp/VariadicBind.h>
#include <sqlite3.h>

#include <nlohmann/json.hpp>

#include "corpus/store/tally_json.h"

namespace tgauge {
namespace {

constexpr int kFormat = 1;
constexpr int kApplicationId = 0x54474155;  // "TGAU"
constexpr int kBusyMilliseconds = 60'000;

// Seeds and indices are text, since they may pass 2^63.
constexpr const char* kSchema = R"(
CREATE TABLE streams (
  id INTEGER PRIMARY KEY,
  settings TEXT NOT NULL,
  seed TEXT NOT NULL,
  shard_index INTEGER NOT NULL,
  shard_count INTEGER NOT NULL,
  next_index TEXT NOT NULL,
  unfinished TEXT NOT NULL,
  UNIQUE (settings, seed, shard_index, shard_count));
CREATE TABLE targets (
  stream INTEGER NOT NULL REFERENCES streams ON DELETE CASCADE,
  position INTEGER NOT NULL,
  target TEXT NOT NULL,
  fault TEXT NOT NULL,
  baseline TEXT NOT NULL,
  version TEXT NOT NULL,
  contract TEXT NOT NULL,
  tally TEXT NOT NULL,
  PRIMARY KEY (stream, position));
CREATE TABLE sightings (
  stream INTEGER NOT NULL REFERENCES streams ON DELETE CASCADE,
  finding TEXT NOT NULL,
  count INTEGER NOT NULL,
  first_time REAL NOT NULL,
  PRIMARY KEY (stream, finding)) WITHOUT ROWID;
CREATE TABLE samples (
  stream INTEGER NOT NULL REFERENCES streams ON DELETE CASCADE,
  position INTEGER NOT NULL,
  time REAL NOT NULL,
  seconds REAL NOT NULL,
  cases INTEGER NOT NULL,
  PRIMARY KEY (stream, position)) WITHOUT ROWID;
CREATE TABLE retests (key TEXT PRIMARY KEY, passes INTEGER NOT NULL, time REAL NOT NULL) WITHOUT ROWID;
CREATE TABLE aliases (alias TEXT PRIMARY KEY, finding TEXT NOT NULL) WITHOUT ROWID;
)";

/// A statement that runs once for each call.
class Change {
 public:
  Change(SQLite::Database& sql, const char* text) : statement_(sql, text) {}

  template <class... Values>
  void operator()(const Values&... values) {
    SQLite::bind(statement_, values...);
    statement_.exec();
    statement_.reset();
  }

 private:
  SQLite::Statement statement_;
};

Json json_in(const SQLite::Column& column) { return parse_json(column.getString()); }
uint64_t unsigned_in(const SQLite::Column& column) {
  return JsonView(json_in(column)).unsigned_integer();
}

void write_stream(SQLite::Database& sql, const Stream& stream) {
  const std::string seed = std::to_string(stream.seed);
  const auto index = static_cast<int64_t>(stream.shard.index);
  const auto count = static_cast<int64_t>(stream.shard.count);
  Change(sql,
         "DELETE FROM streams WHERE (settings, seed, shard_index, shard_count) = (?, ?, ?, ?)")(
      stream.settings, seed, index, count);
  Change(sql, "INSERT INTO streams VALUES (NULL, ?, ?, ?, ?, ?, ?)")(
      stream.settings, seed, index, count, std::to_string(stream.next_index),
      json_line(stream.unfinished));
  const int64_t id = sql.getLastInsertRowid();

  Change add_target(sql, "INSERT INTO targets VALUES (?, ?, ?, ?, ?, ?, ?, ?)");
  for (int64_t position = 0;
       const auto& [setup, version, contract, tally, identity] : stream.targets) {
    // Inside the tally, so that the tables keep their format.
    Json counted = tally_json(tally);
    counted["identity"] = identity;
    add_target(id, position++, setup.target, setup.fault, setup.baseline, version, contract,
               json_line(counted));
  }
  Change add_sighting(sql, "INSERT INTO sightings VALUES (?, ?, ?, ?)");
  for (const auto& [finding, sighting] : stream.sightings)
    add_sighting(id, finding, sighting.count, sighting.first_time);
  Change add_sample(sql, "INSERT INTO samples VALUES (?, ?, ?, ?, ?)");
  for (int64_t position = 0; const Sample& sample : stream.timeline)
    add_sample(id, position++, sample.time, sample.seconds, sample.cases);
}

/// `read` is given each row of `table` that belongs to the stream, in the order of their keys.
template <class Read>
void read_rows(const SQLite::Database& sql, std::string_view table, int64_t stream,
               const Read& read) {
  SQLite::Statement row(sql, fmt::format("SELECT * FROM {} WHERE stream = ? ORDER BY 2", table));
  row.bind(1, stream);
  while (row.executeStep()) read([&](const char* name) { return row.getColumn(name); });
}

Stream read_stream(const SQLite::Database& sql, SQLite::Statement& row) {
  Stream stream{.settings = row.getColumn("settings").getString(),
                .seed = unsigned_in(row.getColumn("seed")),
                .shard = {unsigned_in(row.getColumn("shard_index")),
                          unsigned_in(row.getColumn("shard_count"))},
                .next_index = unsigned_in(row.getColumn("next_index"))};
  const Json unfinished = json_in(row.getColumn("unfinished"));
  for (const JsonView& index : JsonView(unfinished).items())
    stream.unfinished.insert(index.unsigned_integer());

  const int64_t id = row.getColumn("id").getInt64();
  read_rows(sql, "targets", id, [&](const auto& column) {
    const Json json = json_in(column("tally"));
    const JsonView tally(json);
    stream.targets.push_back({{column("target").getString(), column("fault").getString(),
                               column("baseline").getString()},
                              column("version").getString(),
                              column("contract").getString(),
                              read_tally(tally),
                              tally.find("identity") ? tally["identity"].text() : ""});
  });
  read_rows(sql, "sightings", id, [&](const auto& column) {
    stream.sightings[column("finding").getString()] = {column("count").getInt64(),
                                                       column("first_time").getDouble()};
  });
  read_rows(sql, "samples", id, [&](const auto& column) {
    stream.timeline.push_back(
        {column("time").getDouble(), column("seconds").getDouble(), column("cases").getInt64()});
  });
  return stream;
}

std::string_view remedy_for(int code) {
  switch (code) {
    case SQLITE_FULL:
    case SQLITE_IOERR: return "make room on the disk, and run the same command again";
    case SQLITE_BUSY: return "close the program that has it open";
    case SQLITE_CANTOPEN:
    case SQLITE_READONLY: return "check the folder's permissions, and that the disk has room";
    default: return "move it away, which keeps the findings and forgets the counts and the place";
  }
}

}  // namespace

template <class Work>
auto Database::guarded(const Work& work) const {
  return at_place(printable(file_.string()), [&] {
    try {
      return work();
    } catch (const SQLite::Exception& error) {
      reject("{}; {}", printable(error.what()), remedy_for(error.getErrorCode()));
    }
  });
}

// The journal is SQLite's default one, since its write-ahead log doesn't work over a network.
Database::Database(fs::path file, Access access) : file_(std::move(file)) {
  guarded([&] {
    // A reader too may have to roll back what a killed writer left. SQLite itself falls back on
    // reading where it can't write. An absolute path is never taken for a URI.
    const int flags = SQLite::OPEN_READWRITE | (access == Access::Write ? SQLite::OPEN_CREATE : 0);
    sql_ =
        std::make_unique<SQLite::Database>(fs::absolute(file_).string(), flags, kBusyMilliseconds);
    sql_->exec("PRAGMA foreign_keys = ON; PRAGMA trusted_schema = OFF");
    SQLite::Transaction transaction(*sql_);
    has_tables_ = sql_->execAndGet("SELECT count(*) FROM sqlite_schema").getInt() > 0;
    if (has_tables_) {
      require(sql_->execAndGet("PRAGMA application_id").getInt() == kApplicationId,
              "this is some other program's database; use another folder");
      const int format = sql_->execAndGet("PRAGMA user_version").getInt();
      require(format <= kFormat,
              "it has the format {}, and this version reads up to {}; use a newer Tensorgauge",
              format, kFormat);
    } else if (access == Access::Write) {
      sql_->exec(kSchema);
      sql_->exec(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}", kApplicationId,
                             kFormat));
      has_tables_ = true;
    }
    transaction.commit();
  });
}

Database::~Database() = default;

std::vector<Stream> Database::streams() const {
  return guarded([&] {
    std::vector<Stream> streams;
    if (!has_tables_) return streams;
    // The open statement keeps one snapshot for all the tables.
    SQLite::Statement row(*sql_, "SELECT * FROM streams ORDER BY id");
    while (row.executeStep()) streams.push_back(read_stream(*sql_, row));
    return streams;
  });
}

Aliases Database::aliases() const {
  return guarded([&] {
    Aliases aliases;
    SQLite::Statement row(*sql_, "SELECT alias, finding FROM aliases");
    while (row.executeStep()) aliases[row.getColumn(0).getString()] = row.getColumn(1).getString();
    return aliases;
  });
}

Retests Database::retests() const {
  return guarded([&] {
    Retests retests;
    if (!has_tables_) return retests;
    SQLite::Statement row(*sql_, "SELECT key, passes, time FROM retests");
    while (row.executeStep())
      retests[row.getColumn(0).getString()] = {row.getColumn(1).getInt() != 0,
                                               row.getColumn(2).getDouble()};
    return retests;
  });
}

void Database::save(const Retests& retests) {
  guarded([&] {
    SQLite::Transaction transaction(*sql_);
    Change add(*sql_,
               "INSERT INTO retests VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET passes = ?2, "
               "time = ?3 WHERE time < ?3");
    for (const auto& [key, retest] : retests) add(key, retest.passes ? 1 : 0, retest.time);
    transaction.commit();
  });
}

void Database::save(std::span<const Stream> streams, const Aliases* aliases) {
  guarded([&] {
    SQLite::Transaction transaction(*sql_);
    for (const Stream& stream : streams) write_stream(*sql_, stream);
    if (aliases != nullptr) {
      sql_->exec("DELETE FROM aliases");
      Change add_alias(*sql_, "INSERT INTO aliases VALUES (?, ?)");
      for (const auto& [alias, finding] : *aliases) add_alias(alias, finding);
    }
    transaction.commit();
  });
}

}  // namespace tgauge
