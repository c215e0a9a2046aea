package com.example.links;

import com.mybatisflex.core.BaseMapper;
import dev.bloomguard.spring.BloomGuarded;
import java.util.Optional;
import org.apache.ibatis.annotations.Mapper;

@Mapper
public interface Links extends BaseMapper<Link> {
    @BloomGuarded(table = "link", column = "code")
    default Optional<String> urlOf(String code) {
        return Optional.ofNullable(selectOneById(code)).map(Link::getUrl);
    }

    default void add(String code, String url) {
        Link link = new Link();
        link.setCode(code);
        link.setUrl(url);
        insert(link);
    }
}
