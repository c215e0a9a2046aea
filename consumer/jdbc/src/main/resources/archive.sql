create table account (id bigint primary key, owner varchar(40));
insert into account values (2, 'former owner');
