#include "backend/remote/responder.hpp"

namespace assay::remote {

Reply Responder::compile(WireReader& request, WireWriter& reply) {
    const std::string key(request.get_text());
    const Module module{std::string(request.get_text()), request.get<int32_t>()};
    encode(reply, device_->compile(module));
    modules_.add(key, module);
    return Reply::done;
}

Reply Responder::run(Request kind, WireReader& request, WireWriter& reply, const BlockSource& block_source,
                     bool contents_follow) {
    const Grouping grouping = kind == Request::run_grouped ? decode_grouping(request) : Grouping{};
    const std::optional<Module> module = modules_.find(request.get_text());
    if (!module) {
        return Reply::not_compiled;
    }
    const bool is_timed = request.get<uint8_t>() != 0;
    Launch launch = decode_launch(request, *module, block_source);
    launch.grouping = grouping;
    if (contents_follow) {
        decode_contents(request, launch, Buffer::Use::output);
    }
    Seconds time{0};
    if (is_timed) {
        time = device_->run_timed(launch);
    } else {
        device_->run(launch);
    }
    reply.put(time.count());
    if (contents_follow) {
        encode_contents(reply, launch, Buffer::Use::input);
    }
    return Reply::done;
}

Reply answer_or_error(WireWriter& reply, const std::function<Reply()>& answer) {
    try {
        return answer();
    } catch (const Error& error) {
        if (error.kind() == ErrorKind::interrupted) {
            throw;
        }
        encode(reply = {}, error);
    } catch (const std::bad_alloc&) {
        encode(reply = {}, Error(ErrorKind::unsupported, "the device's process ran out of memory"));
    }
    return Reply::error;
}

}  // namespace assay::remote
