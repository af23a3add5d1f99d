# Each recipe for learners and teachers is one cargo command, so `just` is optional:
# `just run LESSON ARGS` is `cargo run -p LESSON -- ARGS`, and `just check` is `cargo course check`.

# "$@" hands quoted arguments on intact. On Windows this needs the `sh` that comes with Git.
set positional-arguments

[private]
default:
    @{{ quote(just_executable()) }} --justfile {{ quote(justfile()) }} --list --unsorted

# Run a whole lesson, such as hello-world
[no-exit-message]
run lesson *args:
    @shift; cargo run -p {{ quote(lesson) }} -- "$@"

# Run a lesson's server alone; `just serve model` serves the embedded model
[no-exit-message]
serve lesson *args:
    @shift; cargo run {{ if lesson == "model" { "-p mcp-lessons-llm --features local-model --bin serve-model --" } else { "-p " + quote(lesson) + " -- server" } }} "$@"

# Chat with the servers of lessons or exercises, or with URLs
[no-exit-message]
chat *args:
    @cargo course chat "$@"

# Print the entry that plugs a lesson's server into a desktop host or editor
[no-exit-message]
config *args:
    @cargo course config "$@"

# Copy an exercise into your workbook, and show its task
[no-exit-message]
exercise *args:
    @cargo course exercise "$@"

# Build and check an exercise
[no-exit-message]
check *args:
    @cargo course check "$@"

# Show the next hint for an exercise
[no-exit-message]
hint *args:
    @cargo course hint "$@"

# Show an exercise's solution
[no-exit-message]
solution *args:
    @cargo course solution "$@"

# Start an exercise again, keeping a backup
[no-exit-message]
reset *args:
    @cargo course reset "$@"

# Check an exercise each time you save it
[no-exit-message]
watch *args:
    @cargo course watch "$@"

# List the exercises, and what is next
[no-exit-message]
progress *args:
    @cargo course progress "$@"

# Check a folder of students' workbooks, and write a CSV
[no-exit-message]
grade *args:
    @cargo course grade "$@"

# Start a standalone project of your own
[no-exit-message]
new *args:
    @cargo course new "$@"

# Refresh the generated parts of the docs
[no-exit-message]
docs *args:
    @cargo course docs "$@"

# Pack the binaries, docs and licences into an archive
[no-exit-message]
dist *args:
    @cargo course dist "$@"

# Write the embedded model to a folder, ready to copy to an offline machine
model *args:
    @cargo run -p mcp-lessons-llm --features local-model -- "$@"

# Run every test that needs only Rust
test *args:
    @cargo test --workspace "$@"

# Score the configured model on questions with known answers
eval *args:
    @cargo run -p bmi-time --example eval -- "$@"

# Check the lessons against other people's clients and servers
interop *args:
    @support/interop/run "$@"

# Measure the lessons beside other SDKs
bench *args:
    @cargo run --release -p mcp-lessons-bench -- "$@"
