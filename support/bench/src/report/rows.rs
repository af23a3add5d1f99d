//! What each figure is called on the pages, and its target.

use super::Words;
use crate::programs::Sdk::{self, Python1, Python2, Rmcp, TypeScript};

/// A figure that is taken of every SDK.
pub struct Contest {
    pub key: &'static str,
    pub name: Words,
    pub less_is_better: bool,
    /// Ours should be `lead` times better than the best of these.
    pub rivals: &'static [Sdk],
    pub lead: f64,
}

const SCRIPTS: &[Sdk] = &[Python2, Python1, TypeScript];
const ALL_FOUR: &[Sdk] = &[Python2, Python1, TypeScript, Rmcp];

/// In the order of [`Sdk::ALL`].
pub const SDKS: [Words; 5] = [
    ["This course", "本课程"],
    ["Python 2.4"; 2],
    ["Python 1.30"; 2],
    ["TypeScript"; 2],
    ["rmcp defaults", "rmcp 默认配置"],
];

#[rustfmt::skip]
pub const CONTESTS: [Contest; 6] = [
    Contest { key: "start", name: ["Start to first result, ms", "启动到首个结果（毫秒）"], less_is_better: true, rivals: SCRIPTS, lead: 50.0 },
    Contest { key: "memory", name: ["Memory, MB", "内存（MB）"], less_is_better: true, rivals: SCRIPTS, lead: 6.0 },
    Contest { key: "burst", name: ["stdio burst, calls/s", "stdio 突发（次/秒）"], less_is_better: false, rivals: ALL_FOUR, lead: 2.5 },
    Contest { key: "stateless", name: ["HTTP 2026-07-28, calls/s", "HTTP 2026-07-28（次/秒）"], less_is_better: false, rivals: ALL_FOUR, lead: 10.0 },
    Contest { key: "session", name: ["HTTP 2025-11-25, calls/s", "HTTP 2025-11-25（次/秒）"], less_is_better: false, rivals: ALL_FOUR, lead: 10.0 },
    Contest { key: "sse", name: ["HTTP+SSE, calls/s", "HTTP+SSE（次/秒）"], less_is_better: false, rivals: &[Python1], lead: 10.0 },
];

/// Paths that are timed at two sizes, and how many times longer the large one may take.
#[rustfmt::skip]
pub const SIZED: [(&str, Words, Option<f64>); 7] = [
    ("resources", ["Reading 1,000 and 10,000 resources", "读取 1,000 / 10,000 次资源"], LINEAR),
    ("argument", ["An argument of 0.1 and 1 MB, stdio", "0.1 / 1 MB 的参数，stdio"], LINEAR),
    ("argument-http", ["An argument of 0.1 and 1 MB, HTTP", "0.1 / 1 MB 的参数，HTTP"], LINEAR),
    ("list", ["`mcp-chat list`, 1,000 and 10,000 tools", "`mcp-chat list`，1,000 / 10,000 个工具"], LINEAR),
    ("result", ["`mcp-chat call`, a result of 0.5 and 5 MB", "`mcp-chat call`，0.5 / 5 MB 的结果"], LINEAR),
    ("result-wire", ["The same with `--wire`", "同上，加 `--wire`"], LINEAR),
    ("chat", ["`bmi-time chat`, 20 and 200 turns", "`bmi-time chat`，20 / 200 轮对话"], None),
];

/// Ten times the work, with room for what no longer fits in the CPU's caches.
const LINEAR: Option<f64> = Some(15.0);

/// A single figure: its group, key, name, unit, and the most that it should be.
pub type Row = (&'static str, &'static str, Words, &'static str, Option<f64>);

#[rustfmt::skip]
pub const ROWS: &[Row] = &[
    ("servers", "generator", ["The load generator's share of one core, against our HTTP 2026-07-28", "压测我们的 HTTP 2026-07-28 时，压测程序占单核的比例"], "%", None),

    ("load", "file.lost.ours", ["200,000 requests from a file: unanswered", "从文件输入 200,000 个请求：未应答数"], "", Some(0.0)),
    ("load", "file.lost.rmcp", ["… with rmcp's defaults", "……换成 rmcp 默认配置"], "", None),
    ("load", "file.memory.ours", ["200,000 requests from a file: peak memory", "从文件输入 200,000 个请求：内存峰值"], " MB", Some(100.0)),
    ("load", "file.memory.rmcp", ["… with rmcp's defaults", "……换成 rmcp 默认配置"], " MB", None),
    ("load", "paused.lost.ours", ["The reader pauses for 10 s: unanswered", "读取方暂停 10 秒：未应答数"], "", Some(0.0)),
    ("load", "paused.lost.rmcp", ["… with rmcp's defaults", "……换成 rmcp 默认配置"], "", None),
    ("load", "paused.memory.ours", ["The reader pauses for 10 s: peak memory", "读取方暂停 10 秒：内存峰值"], " MB", Some(100.0)),
    ("load", "paused.memory.rmcp", ["… with rmcp's defaults", "……换成 rmcp 默认配置"], " MB", None),
    ("load", "crowd.sse", ["300 clients, `sse-demo`: calls lost", "300 个客户端，`sse-demo`：丢失的调用"], "", Some(0.0)),
    ("load", "crowd.stateless", ["300 clients, `http-demo` 2026-07-28: calls lost", "300 个客户端，`http-demo` 2026-07-28：丢失的调用"], "", Some(0.0)),
    ("load", "crowd.session", ["300 clients, `http-demo` 2025-11-25: calls lost", "300 个客户端，`http-demo` 2025-11-25：丢失的调用"], "", Some(0.0)),
    ("load", "drops.sse", ["10,000 drops, `sse-demo`: memory gained", "断线 10,000 次，`sse-demo`：内存增量"], " MB", Some(5.0)),
    ("load", "drops.stateless", ["10,000 drops, `http-demo` 2026-07-28: memory gained", "断线 10,000 次，`http-demo` 2026-07-28：内存增量"], " MB", Some(5.0)),
    ("load", "drops.session", ["10,000 drops, `http-demo` 2025-11-25: memory gained", "断线 10,000 次，`http-demo` 2025-11-25：内存增量"], " MB", Some(5.0)),

    ("paths", "call", ["`mcp-chat call` to lesson 1, the whole process", "`mcp-chat call` 调用第 1 课，整个进程"], " ms", Some(30.0)),
    ("paths", "lesson", ["All of lesson 1", "完整运行第 1 课"], " ms", None),
    ("paths", "lesson-wire", ["All of lesson 1, with `--wire`", "完整运行第 1 课，加 `--wire`"], " ms", None),
    ("paths", "round.small", ["Our overhead in a tool round, at turn 20", "一轮工具调用中我们自身的开销，第 20 轮对话时"], " ms", Some(5.0)),
    ("paths", "round.large", ["Our overhead in a tool round, at turn 200", "一轮工具调用中我们自身的开销，第 200 轮对话时"], " ms", Some(5.0)),

    ("builds", "bare", ["Cold build of a bare rmcp stdio server", "从零构建一个最简的 rmcp stdio 服务器"], " s", None),
    ("builds", "next.hello-world", ["Cold build to lesson 1's result", "从零构建到第 1 课出结果"], " s", Some(40.0)),
    ("builds", "over-bare", ["Lesson 1 over the bare server", "第 1 课与最简服务器的耗时之比"], "×", Some(1.4)),
    ("builds", "next.calculator", ["On to lesson 2", "接着运行第 2 课"], " s", Some(5.0)),
    ("builds", "next.bmi-time", ["On to lesson 3, with the embedded model", "接着运行第 3 课（含内置模型）"], " s", None),
    ("builds", "next.sse-demo", ["On to lesson 4", "接着运行第 4 课"], " s", None),
    ("builds", "next.http-demo", ["On to lesson 5", "接着运行第 5 课"], " s", None),
    ("builds", "next.ask-back", ["On to lesson 6", "接着运行第 6 课"], " s", None),
    ("builds", "next.mcp-chat", ["On to lesson 7", "接着运行第 7 课"], " s", None),
    ("builds", "back.compiled", ["Going back to every lesson: packages compiled", "回头重跑每一课：重新编译的包数"], "", Some(0.0)),
    ("builds", "back", ["Going back: the slowest lesson", "回头重跑：最慢的一课"], " s", None),
    ("builds", "edit.hello-world", ["Edit to result, lesson 1", "改代码到出结果，第 1 课"], " s", Some(2.0)),
    ("builds", "edit.calculator", ["Edit to result, lesson 2", "改代码到出结果，第 2 课"], " s", Some(2.0)),
    ("builds", "edit.bmi-time", ["Edit to result, lesson 3", "改代码到出结果，第 3 课"], " s", Some(2.0)),
    ("builds", "edit.sse-demo", ["Edit to result, lesson 4", "改代码到出结果，第 4 课"], " s", Some(2.0)),
    ("builds", "edit.http-demo", ["Edit to result, lesson 5", "改代码到出结果，第 5 课"], " s", Some(2.0)),
    ("builds", "edit.ask-back", ["Edit to result, lesson 6", "改代码到出结果，第 6 课"], " s", Some(2.0)),
    ("builds", "edit.mcp-chat", ["Edit to result, lesson 7", "改代码到出结果，第 7 课"], " s", Some(2.0)),
    ("builds", "cold.model", ["Cold build of lesson 3, with the embedded model", "从零构建第 3 课，含内置模型"], " s", None),
    ("builds", "cold.no-model", ["Cold build of lesson 3, `--no-default-features`", "从零构建第 3 课，`--no-default-features`"], " s", None),

    ("model", "first", ["Embedded model: start to first answer", "内置模型：启动到第一个回答"], " s", Some(10.0)),
    ("model", "later", ["Later answers, median", "之后的回答，中位数"], " s", Some(4.0)),
    ("model", "later.slowest", ["Later answers, slowest", "之后的回答，最慢的一次"], " s", Some(4.0)),
    ("model", "peak", ["Peak memory", "内存峰值"], " GB", Some(3.0)),

    ("exercises", "verdict", ["Save to verdict, median exercise", "保存到出判定，各练习的中位数"], " s", Some(3.0)),
    ("exercises", "verdict.slowest", ["Save to verdict, slowest exercise", "保存到出判定，最慢的练习"], " s", Some(3.0)),
    ("exercises", "grade", ["Grading 30 students", "批改 30 名学生的作业"], " s", Some(600.0)),
    ("exercises", "count", ["Exercises for each student", "每名学生的练习数"], "", None),
];

/// The contests and rows that the READMEs show.
pub const HEADLINE: [&str; 6] =
    ["start", "memory", "burst", "stateless", "next.hello-world", "first"];
