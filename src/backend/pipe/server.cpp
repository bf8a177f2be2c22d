#include "backend/pipe/server.hpp"

#include <utility>

#include "backend/pipe/base_job.hpp"
#include "backend/remote/responder.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay::pipe {
namespace {

using remote::Reply;
using remote::Request;

class Server {
public:
    Server(Connection& client, std::shared_ptr<Device> device, Seconds timeout)
        : client_(client), responder_(std::move(device)), timeout_(timeout) {}

    void take(uint8_t opcode) {
        if (opcode < remote::first_extension) {
            take_base(static_cast<BaseRequest>(opcode));
        } else if (opcode <= static_cast<uint8_t>(Request::run) ||
                   opcode == static_cast<uint8_t>(Request::run_grouped)) {
            answer(static_cast<Request>(opcode), client_.get_sized("it"));
        } else if (opcode <= static_cast<uint8_t>(Request::set_arguments)) {
            adjust_job(static_cast<Request>(opcode), client_.get_sized("it"));
        } else {
            throw_unknown();
        }
    }

private:
    [[noreturn]] static void throw_unknown() { bad_input("the opcode is unknown; requests are 1 to 7 and 128 to 134"); }

    void take_base(BaseRequest request) {
        switch (request) {
            case BaseRequest::begin: job_ = BaseJob(timeout_); return;
            case BaseRequest::shader_bytes: return job_.set_shader(client_.get_sized("the shader"));
            case BaseRequest::shader_file: return job_.set_shader_file(client_.get_sized("the path"));
            case BaseRequest::buffer_data: {
                const auto index = client_.get<uint32_t>();
                return job_.set_data(index, client_.get_sized("the buffer"));
            }
            case BaseRequest::want_result: {
                const auto index = client_.get<uint32_t>();
                return job_.want_result(index, client_.get<uint32_t>());
            }
            case BaseRequest::execute: {
                const std::string shape = client_.read(2 * sizeof(Dim3));
                return client_.write(
                    std::exchange(job_, BaseJob(timeout_)).execute(responder_.device(), WireReader(shape)));
            }
            case BaseRequest::group_memory: return job_.set_group_memory(client_.get<uint32_t>());
        }
        throw_unknown();
    }

    void adjust_job(Request request, const std::string& body) {
        WireReader fields(body);
        try {
            if (request == Request::set_kernel) {
                job_.set_kernel(body);
            } else if (request == Request::set_timeout) {
                job_.set_timeout(Seconds(fields.get<double>()));
            } else {
                job_.set_arguments(fields);
            }
        } catch (const Error& error) {
            job_.note_error(fmt::format("request {}: {}", static_cast<int>(request), error.what()));
        }
    }

    void answer(Request request, const std::string& body) {
        WireReader fields(body);
        WireWriter reply;
        const Reply status = remote::answer_or_error(reply, [&] {
            if (request == Request::hello) {
                encode(reply.put(protocol_version), responder_.device().info());
                return Reply::done;
            }
            return request == Request::compile ? responder_.compile(fields, reply) : run(request, fields, reply);
        });
        client_.write_message(static_cast<uint8_t>(status), reply.bytes());
    }

    Reply run(Request kind, WireReader& fields, WireWriter& reply) {
        std::vector<std::byte> block;
        const auto make_block = [&](uint64_t block_bytes, uint64_t input_bytes) {
            if (block_bytes >= largest_bytes) {
                bad_input("the launch's buffers claim {}, over the limit of 1 GiB", counted(block_bytes, "byte"));
            }
            if (input_bytes != fields.remaining()) {
                bad_input("the launch's buffers need {}, and the message has {}", counted(input_bytes, "byte"),
                          fields.remaining());
            }
            block.resize(block_bytes);
            return std::span(block);
        };
        return responder_.run(kind, fields, reply, make_block, true);
    }

    Connection& client_;
    remote::Responder responder_;
    Seconds timeout_;
    BaseJob job_{timeout_};
};

}  // namespace

void serve(Connection& client, std::shared_ptr<Device> device, Seconds timeout) {
    Server server(client, std::move(device), timeout);
    for (uint64_t number = 1; const std::optional<uint8_t> opcode = client.next_opcode(); ++number) {
        const auto place = [&] { return fmt::format("message {} (opcode {})", number, *opcode); };
        try {
            at_place(place, [&] { server.take(*opcode); });
        } catch (const Broken&) {
            bad_input("{} is truncated, or the client went before its reply", place());
        }
    }
}

bool refuse(Connection& client, const Error& reason) {
    try {
        if (client.next_opcode() != static_cast<uint8_t>(Request::hello)) {
            return false;
        }
        WireWriter reply;
        encode(reply, reason);
        client.get_sized("hello");
        client.write_message(static_cast<uint8_t>(Reply::error), reply.bytes());
        return true;
    } catch (const Broken&) {
        return false;
    }
}

}  // namespace assay::pipe
