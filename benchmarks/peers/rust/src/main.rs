//! The benchmark's jobs on files done with mysql_common. benchmarks/contest.py describes the protocol.

use std::collections::HashMap;
use std::error::Error;
use std::fs::File;
use std::hint::black_box;
use std::io::{BufReader, BufWriter, Write};

use mysql_common::binlog::{consts::BinlogVersion, events::EventData, row::BinlogRow, value::BinlogValue, BinlogFile};
use mysql_common::value::Value;
use serde::{ser::Error as _, Deserialize, Serialize, Serializer};

const BUFFER_BYTES: usize = 256 << 10;

#[derive(Deserialize)]
struct Task {
    job: String,
    database: String,
    columns: HashMap<String, Vec<String>>,
    files: Vec<String>,
}

enum Cell {
    Scalar(Value),
    Document(serde_json::Value),
}

impl Serialize for Cell {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self {
            Cell::Document(document) => document.serialize(out),
            Cell::Scalar(Value::Bytes(text)) => out.serialize_str(std::str::from_utf8(text).map_err(S::Error::custom)?),
            Cell::Scalar(Value::Int(number)) => out.serialize_i64(*number),
            Cell::Scalar(Value::UInt(number)) => out.serialize_u64(*number),
            Cell::Scalar(Value::Double(number)) => out.serialize_f64(*number),
            Cell::Scalar(Value::NULL) => out.serialize_none(),
            Cell::Scalar(other) => out.serialize_str(other.as_sql(true).trim_matches('\'')),
        }
    }
}

struct Image<'a> {
    names: &'a [String],
    cells: Vec<Cell>,
}

impl<'a> Image<'a> {
    fn decode(row: BinlogRow, names: &'a [String]) -> Self {
        let cells = row.unwrap().into_iter().map(|value| match value {
            BinlogValue::Value(scalar) => Cell::Scalar(scalar),
            BinlogValue::Jsonb(document) => Cell::Document(document.try_into().expect("a sound document")),
            BinlogValue::JsonDiff(_) => unreachable!("the workloads log whole documents"),
        });
        Image { names, cells: cells.collect() }
    }

    fn id(&self) -> u64 {
        match self.cells[0] {
            Cell::Scalar(Value::Int(id)) => id as u64,
            Cell::Scalar(Value::UInt(id)) => id,
            _ => unreachable!("the workloads' keys are integers"),
        }
    }
}

impl Serialize for Image<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_map(self.names.iter().zip(&self.cells))
    }
}

#[derive(Serialize)]
struct Line<'a> {
    op: &'a str,
    db: &'a str,
    table: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    before: Option<Image<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    after: Option<Image<'a>>,
}

/// Gives the number of changes and the sum of their ids.
fn run(task: &Task, target: &str) -> Result<(u64, u64), Box<dyn Error>> {
    let mut out = BufWriter::with_capacity(BUFFER_BYTES, File::create(target)?);
    let writes = task.job != "decode";
    let (mut changes, mut ids) = (0, 0);
    for path in &task.files {
        let mut log =
            BinlogFile::new(BinlogVersion::Version4, BufReader::with_capacity(BUFFER_BYTES, File::open(path)?))?;
        while let Some(event) = log.next() {
            let event = event?;
            let Some(EventData::RowsEvent(rows)) = event.read_data()? else { continue };
            let map = log.reader().get_tme(rows.table_id()).ok_or("rows without a table map")?;
            let table = map.table_name();
            let names = &task.columns[table.as_ref()];
            for images in rows.rows(map) {
                let (before, after) = images?;
                let [before, after] = [before, after].map(|image| image.map(|row| Image::decode(row, names)));
                let op = match (&before, &after) {
                    (None, _) => "insert",
                    (_, None) => "delete",
                    _ => "update",
                };
                changes += 1;
                ids += after.as_ref().or(before.as_ref()).map_or(0, Image::id);
                let line = black_box(Line { op, db: &task.database, table: &table, before, after });
                if writes {
                    serde_json::to_writer(&mut out, &line)?;
                    out.write_all(b"\n")?;
                }
            }
        }
    }
    out.flush()?;
    Ok((changes, ids))
}

fn main() -> Result<(), Box<dyn Error>> {
    let task: Task = serde_json::from_slice(&std::fs::read(std::env::args().nth(1).ok_or("no task")?)?)?;
    for target in std::io::stdin().lines() {
        println!("begun");
        let (changes, ids) = run(&task, &target?)?;
        println!("{changes} {ids}\nidle");
    }
    Ok(())
}
